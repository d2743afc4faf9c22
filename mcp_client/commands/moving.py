"""`export` and `import`: a member's data, from one server to another."""

import json
import os
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, counted, print_json, say

if TYPE_CHECKING:
    from hooks_installer.account.api import Api

EXPORT_VERSION = 1
FILE_MAX_BYTES = 128 * 2**20  # The server's limit on an upload.


def register(app: typer.Typer) -> None:
    app.command()(export)
    app.command("import")(import_export)


def export(file: Path, as_json: JsonFlag = False) -> None:
    """Save all your sessions and memories to a tar file. Encrypted sessions are readable in it."""
    from mcp_client.toolkit import Caller

    if file.exists():
        raise BackscrollError(f"{file} exists. Choose another name.")
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".", suffix=".part")
    try:
        with open(descriptor, "wb") as output, Caller().api.stream("export") as response:
            output.writelines(response.iter_bytes())
        sessions = _check(Path(draft))
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
    if as_json:
        print_json({"path": str(file), "sessions": sessions})
    else:
        say(f"Saved {counted(sessions, 'session')} to {file}")


def import_export(file: Path, as_json: JsonFlag = False) -> None:
    """Send an export to the server that you are logged in to. Doing it twice adds nothing."""
    from mcp_client.toolkit import Caller

    _check(file)
    counts = _send(Caller().api, file)
    if as_json:
        print_json({name: counts[name] for name in ("sessions", "stored", "erased")})
        return
    stored = counted(counts["stored"], "stored item")
    say(f"Imported {counted(counts['sessions'], 'session')} and {stored}.")
    if counts["erased"]:
        say(f"Left out {counted(counts['erased'], 'session')} that this server has erased.")


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(path, "r|*") as archive:
            for member in archive:
                if member.size > FILE_MAX_BYTES:
                    raise tarfile.TarError(f"{member.name} is larger than 128 MiB")
                if member.isfile() and (content := archive.extractfile(member)):
                    yield member.name, content.read()
    except tarfile.TarError as error:
        raise BackscrollError(f"{path} is not a whole Backscroll export ({error}).") from None


def _check(path: Path) -> int:
    """The number of sessions in it."""
    try:
        found = {n: json.loads(c) for n, c in _files(path) if n in ("export.json", "end.json")}
        if found["export.json"]["version"] > EXPORT_VERSION:
            raise BackscrollError("A newer Backscroll made this export. Update the client.")
        return int(found["end.json"]["sessions"])
    except (KeyError, TypeError, ValueError):
        raise BackscrollError(f"{path} is not a whole Backscroll export. Export again.") from None


def _send(api: "Api", path: Path) -> Counter[str]:
    from hooks_installer.account.api import ApiError

    counts: Counter[str] = Counter()
    ids: dict[str, str | None] = {}  # Each session's id there, by its id in the file.
    for name, content in _files(path):
        match name.split("/"):
            case ["sessions", old_id, "title.json"]:
                if ids.get(old_id):
                    api.put(f"sessions/{ids[old_id]}/title", json.loads(content))
            case ["sessions", old_id, _]:
                try:
                    ids[old_id] = api.post_bytes("uploads", content, "application/zstd")[
                        "session_id"
                    ]
                except ApiError as error:
                    if error.code != "session_erased":
                        raise
                    ids[old_id] = None
            case ["stored", kind, _]:
                api.post("import", {"kind": kind, "item": json.loads(content)})
                counts["stored"] += 1
    return counts + Counter("sessions" if new_id else "erased" for new_id in ids.values())
