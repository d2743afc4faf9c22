"""`backscroll-server`: runs the server's processes, and Django's commands against its stores."""

import argparse
import contextlib
import importlib.metadata
import importlib.util
import os
import sys

from backend.standalone import environment, roles, up
from backend.standalone.errors import StackError
from backend.standalone.home import Home

OWN_COMMANDS = ("up", "down", "web", "worker", "beat", "-h", "--help", "--version")
NEED_NO_STORE = ("help", "check", "makemigrations", "collectstatic", "spectacular", "fetch_model")
# Django parses the arguments of these; they are named here so that --help lists them.
DJANGO_COMMANDS = {
    "adduser": "add a member, and print an API key",
    "signin": "print a one-time sign-in link",
    "prepare": "check the settings and stores, and migrate the database",
    "reindex": "rebuild derived data from the originals",
    "backup": "copy the database, blobs and keys to a folder",
    "restore": "bring sessions back to a backup",
    "help": "list every other command",
}


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="backscroll-server", description="Run a Backscroll server.")
    root.add_argument(
        "--version", action="version", version=importlib.metadata.version("backscroll")
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    start = commands.add_parser("up", help="run the whole service on this machine")
    start.add_argument("--host", default="127.0.0.1", help="address to listen on (loopback)")
    start.add_argument("--port", type=port, help="the last one used, else 8000; 0 picks a free one")
    start.add_argument("--detach", action="store_true", help="return once it is healthy")
    start.add_argument("--admin", default="admin@example.com", help="the first admin's email")
    start.add_argument("--org", default="My team", help="the first organization's name")
    commands.add_parser("down", help="stop what `up` started")
    web = commands.add_parser("web", help="run the web server alone")
    web.add_argument("--bind", default="127.0.0.1:8000", help="HOST:PORT (127.0.0.1:8000)")
    worker = commands.add_parser("worker", help="run one worker alone")
    worker.add_argument("queues", nargs="+", choices=roles.QUEUES)
    worker.add_argument("--concurrency", type=int, default=2, help="tasks at once (2)")
    commands.add_parser("beat", help="run the scheduler alone")
    for name, purpose in DJANGO_COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return root


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 65535")
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if not importlib.util.find_spec("django"):
        sys.exit('This is the client alone. For the server, run: pip install ".[server]"')
    from django.core.exceptions import ImproperlyConfigured

    try:
        if arguments[0] in OWN_COMMANDS:
            return _run_own(parser().parse_args(arguments), Home.from_environment())
        return _run_django(arguments, Home.from_environment())
    except (StackError, ImproperlyConfigured) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run_own(given: argparse.Namespace, home: Home) -> int:
    match given.command:
        case "up":
            options = up.Options(given.host, given.port, given.admin, given.org)
            if given.detach:
                return up.up_detached(home, options)
            up.up(home, options)
        case "down":
            up.down(home)
        case "web":
            _become(roles.web(given.bind), home)
        case "worker":
            _become(roles.worker(given.queues, given.concurrency), home)
        case "beat":
            _become(roles.beat(), home)
    return 0


def _become(command: list[str], home: Home) -> None:
    import django.db

    _load_settings(home)
    django.setup()
    from backend.archive.encryption import check_master_key

    # A database that is away is no reason to stop: readiness reports it until it returns.
    with contextlib.suppress(django.db.DatabaseError):
        check_master_key()
    os.execv(command[0], command)


def _run_django(arguments: list[str], home: Home) -> int:
    from django.core.management import execute_from_command_line

    with contextlib.ExitStack() as stack:
        if arguments[0] in NEED_NO_STORE or {"-h", "--help"} & set(arguments):
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.config.offline")
        else:
            stack.enter_context(
                environment.stores_available(home, create=arguments[0] == "restore")
            )
            _load_settings(home)
        try:
            execute_from_command_line(["backscroll-server", *arguments])
        except Exception as error:
            from backend.common.errors import as_problem

            if problem := as_problem(error):
                cause = "" if problem is error else f" ({str(error).strip()})"
                raise StackError(problem.detail + cause) from error
            raise
    return 0


def _load_settings(home: Home) -> None:
    """Django would hide a bad setting behind "Unknown command", and Celery behind a traceback."""
    os.environ.update(environment.complete(home))
    importlib.import_module(os.environ["DJANGO_SETTINGS_MODULE"])


if __name__ == "__main__":
    sys.exit(main())
