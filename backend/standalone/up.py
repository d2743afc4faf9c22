"""`up`: the whole service on one machine, under one supervisor."""

import contextlib
import os
import signal
import socket
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType

from backend.standalone import address, environment, roles
from backend.standalone.errors import StackError
from backend.standalone.home import Home
from backend.standalone.supervisor import START_SECONDS, STOP_SECONDS, Service, Supervisor

DEFAULT_PORT = 8000
APPLICATION = ("web", "worker", "slow-worker", "beat")


@dataclass(frozen=True)
class Options:
    host: str
    port: int | None
    admin: str
    organization: str


def up(home: Home, options: Options, on_ready: Callable[[], None] = lambda: None) -> None:
    """Runs until it is interrupted."""
    if home.is_locked("stack") and (status := home.read("run/status")).get("url"):
        if options.port not in (None, 0, status["port"]) or options.host != status["host"]:
            raise StackError(
                f"{home.path} is already served at {status['url']}. Run `backscroll-server down` "
                "first, or give a second stack its own BACKSCROLL_SERVER_HOME."
            )
        _say(f"Backscroll is already running at {status['url']}")
        return
    port = home.read("address").get("port", DEFAULT_PORT) if options.port is None else options.port
    with home.lock("stack"), address.listen(options.host, port) as listener:
        home.write("run/status", {"pid": os.getpid()})
        with Supervisor(home) as supervisor:
            try:
                stack = Stack(supervisor, listener, options)
                stack.start()
                on_ready()
                with contextlib.suppress(KeyboardInterrupt):
                    stack.supervise()
                _say("Stopping")
            finally:
                _on_stop_signals(signal.SIG_IGN)
                supervisor.stop(*APPLICATION)  # Before the stores, so that running work can finish.


def down(home: Home) -> None:
    if not home.is_locked("stack"):
        _say(f"Nothing is running in {home.path}")
        return
    with contextlib.suppress(ProcessLookupError, KeyError):
        os.kill(home.read("run/status")["pid"], signal.SIGTERM)
    home.lock("stack", wait_seconds=6 * STOP_SECONDS).close()
    _say(f"Stopped. The data stays in {home.path}")


class Stack:
    def __init__(self, supervisor: Supervisor, listener: socket.socket, options: Options) -> None:
        self._supervisor = supervisor
        self._home = supervisor.home
        self._listener = listener
        self._options = options
        self._address = address.variables(options.host, listener)

    def start(self) -> None:
        from backend.standalone.stores import start_stores  # Slow to import, and `down` is not.

        _on_stop_signals(signal.default_int_handler)
        _say(f"Starting Backscroll in {self._home.path}")
        self._home.secrets()
        stores = start_stores(self._supervisor)
        environment.publish(self._home, [self._address, *(store.variables for store in stores)])
        # SeaweedFS spends seconds electing itself leader; the migration can use them.
        late = [store for store in stores if "S3_BUCKET" in store.variables]
        for store in stores:
            if store not in late:
                store.prepare()
                _say(f"  {store.title} is ready")
        admin = [f"--admin={self._options.admin}", f"--org={self._options.organization}"]
        prepare = roles.manage("prepare", *admin, *(["--skip-bucket"] if late else []))
        welcome = self._supervisor.run(self._service("prepare", prepare))
        _say("  The database is migrated")
        for store in late:
            store.prepare()
            _say(f"  {store.title} is ready")
        self._start_application()
        _say("  The web server, workers and scheduler are running")
        port = self._listener.getsockname()[1]
        self._home.write("address", {"port": port})
        self._report(paused=False)
        _say(f"\nBackscroll is running at {self._address['BACKSCROLL_PUBLIC_URL']}\n\n{welcome}")
        _say(f"Logs are in {self._home.path / 'logs'}. To stop: backscroll-server down")

    def supervise(self) -> None:
        paused = False
        while True:
            for name in self._supervisor.tend():
                _say(f"{name} stopped and was restarted; see {self._home.log(name)}")
            # A restore holds this lock while it replaces the data and the keys.
            if self._home.is_locked("maintenance") != paused:
                paused = not paused
                if paused:
                    self._supervisor.stop(*APPLICATION)
                else:
                    self._start_application()
                self._report(paused)
            time.sleep(0.25)

    def _start_application(self) -> None:
        descriptor = self._listener.fileno()
        for service in (
            self._service("web", roles.web(f"fd://{descriptor}"), descriptors=(descriptor,)),
            self._service("worker", roles.worker(["pipeline"], 2), niceness=5),
            self._service("slow-worker", roles.worker(["slow", "models"], 2), niceness=15),
            self._service("beat", roles.beat(), niceness=5),
        ):
            self._supervisor.start(service)
        self._supervisor.wait_until("web", self._answers)

    def _service(
        self, name: str, command: list[str], niceness: int = 0, descriptors: tuple[int, ...] = ()
    ) -> Service:
        variables = environment.complete(self._home)
        folder = self._home.folder("run")
        return Service(name, command, variables, folder, niceness=niceness, descriptors=descriptors)

    def _answers(self) -> bool:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"{address.local_url(self._listener)}/readyz", timeout=2).close()
        except OSError:
            return False
        return True

    def _report(self, paused: bool) -> None:
        where = {"host": self._options.host, "port": self._listener.getsockname()[1]}
        url = self._address["BACKSCROLL_PUBLIC_URL"]
        self._home.write("run/status", {"pid": os.getpid(), "url": url, "paused": paused} | where)


def up_detached(home: Home, options: Options) -> int:
    """Returns 0 once a supervisor of its own is healthy, or else that process's exit status."""
    ready, tell_ready = os.pipe()
    if child := os.fork():
        os.close(tell_ready)
        _on_stop_signals(lambda *_: os.kill(child, signal.SIGTERM))
        return 0 if os.read(ready, 1) else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def leave_the_terminal() -> None:
        with open(os.devnull) as nothing, home.log("up").open("ab") as log:
            for source, target in ((nothing, 0), (log, 1), (log, 2)):
                os.dup2(source.fileno(), target)
        os.write(tell_ready, b"1")

    os.setsid()
    up(home, options, on_ready=leave_the_terminal)
    return 0


@contextlib.contextmanager
def application_paused(home: Home) -> Iterator[None]:
    """Has a running `up` stop everything but its stores, and start it afresh afterwards."""

    def wait_for(paused: bool) -> None:
        deadline = time.monotonic() + START_SECONDS
        while home.is_locked("stack") and home.read("run/status").get("paused", paused) != paused:
            if time.monotonic() > deadline:
                raise StackError(f"The stack in {home.path} does not answer; see its logs.")
            time.sleep(0.1)

    if not home.is_locked("stack"):
        yield
        return
    try:
        with home.lock("maintenance"):
            wait_for(paused=True)
            yield
    finally:
        wait_for(paused=False)


def _on_stop_signals(handler: Callable[[int, FrameType | None], object] | signal.Handlers) -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, handler)


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # The terminal may be gone.
        print(text, flush=True)
