"""The variables through which a process finds the embedded stack."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping

from backend.standalone import programs
from backend.standalone.errors import StackError
from backend.standalone.home import Home
from backend.standalone.supervisor import Supervisor

SETTINGS_MODULE = "backend.config.settings"
STORE_VARIABLES = ("DATABASE_URL", "REDIS_URL", "S3_BUCKET")


def publish(home: Home, supplied: Iterable[Mapping[str, str]]) -> None:
    """Records what the stack supplies. The operator's own secrets are never written down."""
    home.write("environment", {name: value for part in supplied for name, value in part.items()})


def complete(home: Home) -> dict[str, str]:
    """This process's variables, with whatever is unset taken from the embedded stack."""
    given = {name: value for name, value in os.environ.items() if value}
    supplied = home.read("environment")
    keys = {name: value for name, value in home.read("secrets").items() if name.isupper()}
    store = {name: value for name, value in supplied.items() if name.startswith("S3_")}
    if given.get("S3_BUCKET") or given.get("S3_ENDPOINT_URL"):
        # One store's credentials must never meet another's address.
        supplied, store = {name: supplied[name] for name in supplied.keys() - store}, {}
    paths = {
        "BACKSCROLL_SERVER_HOME": str(home.path),
        "BACKSCROLL_CACHE_DIR": str(programs.cache_dir()),
    }
    return {"DJANGO_SETTINGS_MODULE": SETTINGS_MODULE} | keys | supplied | given | store | paths


def is_self_sufficient() -> bool:
    return all(os.environ.get(name) for name in STORE_VARIABLES)


def _is_served(home: Home) -> bool:
    """Waits out an `up` that is still starting, or another command's use of the stores."""
    while home.is_locked("stack"):
        if home.read("run/status").get("url"):
            return True
        time.sleep(0.1)
    return False


@contextlib.contextmanager
def stores_available(home: Home, create: bool = False) -> Iterator[None]:
    """Runs the embedded stores for the length of one command, unless they are running already."""
    if is_self_sufficient() or _is_served(home):
        yield
        return
    last = home.read("environment")
    if not last and not create:
        missing = ", ".join(name for name in STORE_VARIABLES if not os.environ.get(name))
        raise StackError(
            f"There is no embedded stack in {home.path} (BACKSCROLL_SERVER_HOME). "
            f"Run `backscroll-server up` first, or set {missing}."
        )
    from backend.standalone.stores import start_stores  # Slow to import.

    # A store that was the operator's own at the last start must not turn into an empty one.
    external = {name: "external" for name in STORE_VARIABLES if last and name not in last}
    with home.lock("stack", wait_seconds=120):
        home.write("run/status", {"pid": os.getpid()})
        home.secrets()
        with Supervisor(home) as supervisor:
            stores = start_stores(supervisor, {**os.environ, **external})
            for store in stores:
                store.prepare()
            address = {"BACKSCROLL_PUBLIC_URL": "http://127.0.0.1:8000"}
            publish(home, [address, last, *(store.variables for store in stores)])
            yield
