"""Each assistant's hooks and MCP entry."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from hooks_installer.capture.notes import all_notes
from hooks_installer.capture.recorder import iso_time
from hooks_installer.clients import CLIENTS
from hooks_installer.clients.base import Client
from hooks_installer.clients.sources import json_file
from hooks_installer.doctor.check import Check
from hooks_installer.errors import BackscrollError
from hooks_installer.installer.plan import MCP, Change, plan_install, receipt_of
from hooks_installer.installer.programs import HOOK_PROGRAM
from hooks_installer.repository import find_repository

# A file's time is coarser than the clock.
FILE_TIME_LAG_SECONDS = 1


def check_assistants(cwd: Path) -> Iterator[Check]:
    repository = find_repository(cwd)
    scopes = (None, repository.root if repository else cwd)
    present = [client for _, client in sorted(CLIENTS.items()) if client.is_present()]
    if not present:
        yield Check("assistants", "warn", "None was found. Start one, then `backscroll install`.")
    heard: dict[str, float] = {}
    for note in all_notes():
        heard[note.key.client] = max(heard.get(note.key.client, 0), note.written_at)
    for client in present:
        try:
            hooks = [plan_install(client, scope, with_mcp=False)[0] for scope in scopes]
            servers = [
                change
                for scope in scopes
                for change in plan_install(client, scope)
                if MCP in change.parts
            ]
        except BackscrollError as error:
            yield Check(f"{client.name} hooks", "fail", str(error))
            continue
        yield _hooks(client, hooks, heard.get(client.name, 0))
        if any(map(_is_installed, servers)):
            yield Check(f"{client.name} MCP", "ok", "Registered.")
        else:
            yield Check(f"{client.name} MCP", "warn", _how_to_install(servers[0]))


def _hooks(client: Client, places: list[Change], heard_at: float) -> Check:
    name = f"{client.name} hooks"
    installed = next(filter(_is_installed, places), None)
    if installed is None:
        return Check(name, "fail", _how_to_install(places[0]))
    if installed.project and not shutil.which(HOOK_PROGRAM):
        return Check(name, "fail", f"This project's hooks need {HOOK_PROGRAM} on PATH. Add it.")
    if json_file(installed.path).get("disableAllHooks"):
        return Check(name, "fail", f"Remove disableAllHooks from {installed.path}.")
    receipt = receipt_of(installed.path)
    if not heard_at or (receipt and heard_at < receipt.changed_at - FILE_TIME_LAG_SECONDS):
        advice = (
            f"Installed, but none has run since. Restart {client.title}. {client.after_install}"
        )
        return Check(name, "warn", advice.strip())
    return Check(name, "ok", f"The last one ran at {iso_time(heard_at)}.")


def _is_installed(change: Change) -> bool:
    return not (change.is_needed or change.refusal)


def _how_to_install(change: Change) -> str:
    if change.refusal:
        return f"Mend {change.path}: {change.refusal}. Then run `backscroll install`."
    return f"Missing or out of date in {change.path}. Run `backscroll install`, and restart it."
