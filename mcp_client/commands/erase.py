"""`forget`, `sensitive scrub` and `sensitive purge`: what cannot be undone."""

import getpass
import sys
from typing import Annotated, Any

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.commands.sensitive import sensitive
from mcp_client.output import JsonFlag, counted, one_line, print_json, say

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def register(app: typer.Typer) -> None:
    app.command()(forget)


def forget(session_id: str, yes: Yes = False, as_json: JsonFlag = False) -> None:
    """Erase a session everywhere, and stop capturing it."""
    from hooks_installer.account.api import NotFound
    from hooks_installer.capture import forget_session
    from mcp_client.freshness import send_what_is_held
    from mcp_client.toolkit import Caller, session_path

    caller = Caller()
    try:
        known = caller.api.get(session_path(session_id, "identity"))
    except NotFound:  # The server must know a session in order to refuse it from now on.
        send_what_is_held(caller, session_id)
        known = caller.api.get(session_path(session_id, "identity"))
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Erase session {known['session_id']} for good?", abort=True)
    caller.api.delete(session_path(known["session_id"]))
    if known["is_mine"]:
        forget_session(caller.api.login, known["client"], known["source_id"])
    _delete_copies(known["session_id"])
    if as_json:
        print_json({"erased": known["session_id"]})
    else:
        say("Erased. It will not be captured again. The assistant's own file is untouched.")


@sensitive.command()
def purge(yes: Yes = False, as_json: JsonFlag = False) -> None:
    """Erase all that you stored for the project in this folder."""
    from hooks_installer.capture import forget_waiting, labels_for
    from mcp_client.toolkit import Caller

    caller = Caller()
    if not yes and not sys.stdin.isatty():
        raise BackscrollError("This erases all that you stored for this project. Add --yes.")
    if not yes:
        typer.confirm(f"Erase all that you stored for the project at {caller.cwd}?", abort=True)
    forget_waiting(caller.api.login, caller.cwd)  # The server cannot refuse what it never saw.
    result = caller.api.post("erase/project", {"labels": labels_for(caller.cwd)})
    _delete_copies()
    if as_json:
        print_json(result)
    else:
        say(f"Erased {counted(result['sessions'], 'session')}, and your memories of this project.")
        say("New sessions here are still captured. To stop that: backscroll exclude .")


@sensitive.command()
def scrub(as_json: JsonFlag = False) -> None:
    """Remove a secret, read from standard input, from your history (an admin's: everyone's)."""
    from mcp_client.toolkit import Caller

    value = getpass.getpass("The secret: ") if sys.stdin.isatty() else sys.stdin.read()
    value = value.lstrip("\ufeff").strip()
    api, cursor = Caller().api, None
    total: dict[str, Any] = {"sessions": 0, "replacements": 0}
    readers: dict[str, str] = {}
    while True:
        page = api.post("scrub", {"value": value, "cursor": cursor})
        total = {name: count + page[name] for name, count in total.items()}
        for reader in page["readers"]:
            readers[reader["who"]] = max(readers.get(reader["who"], ""), reader["last_read_at"])
        if not (cursor := page["next_cursor"]):
            break
    _delete_copies()
    if as_json:
        print_json(
            total | {"readers": [{"who": w, "last_read_at": at} for w, at in readers.items()]}
        )
        return
    if not total["replacements"]:
        say("That value is not in the history.")
        return
    sessions = counted(total["sessions"], "session")
    say(f"Removed it {counted(total['replacements'], 'time')}, from {sessions}.")
    for who, at in readers.items():
        say(f"Read by {one_line(who)}, last at {at}")
    if not readers:
        say("Nobody else had opened those sessions.")
    say("Change the secret too: the assistant's own files, its provider and old backups have it.")


def _delete_copies(session_id: str = "") -> None:
    """Transfers and shortened results are only caches, and may hold what has been removed."""
    from hooks_installer.compressing import originals
    from mcp_client.download import transfers_folder

    for artifact in transfers_folder().glob(f"{session_id}*.json"):
        artifact.unlink(missing_ok=True)
    originals.discard_all()
