"""Works out each file's new text before any is written, so that a dry run is the real plan."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from hooks_installer.account.home import home, read_cache, write_atomically, write_json
from hooks_installer.clients.base import Client
from hooks_installer.installer import json_config, jsonc, programs, skills, toml_config

# Claude Code keeps history in its file, which has been seen at tens of megabytes.
CONFIG_MAX_BYTES = 200 << 20
SHARED_FILE_MODE = 0o644
HOOKS = "hooks"
MCP = "MCP server"
SKILL = "skill"


class Receipt(msgspec.Struct):
    """What was there before the first install, which uninstalling leaves."""

    existed: bool = False
    blank_text: str | None = None
    """All that the file held, if that was only white space and comments."""
    containers: list[tuple[str | int, ...]] = []
    made_folders: list[str] = []
    changed_at: float = 0


@dataclass
class Change:
    client: Client
    path: Path
    parts: list[str]
    project: Path | None
    before: str | None = None
    after: str | None = None
    """None for a file that does not exist."""
    refusal: str = ""
    receipt: Receipt | None = field(default=None, repr=False)

    @property
    def is_needed(self) -> bool:
        return not self.refusal and self.after != self.before


def plan_install(client: Client, project: Path | None, *, with_mcp: bool = True) -> list[Change]:
    return [_planned(change, _install) for change in _files(client, project, with_mcp)]


def plan_uninstall(client: Client, project: Path | None) -> list[Change]:
    return [_planned(change, _uninstall) for change in _files(client, project, with_mcp=True)]


def apply(change: Change) -> None:
    """A file that cannot be written becomes the change's `refusal`."""
    if not change.is_needed:
        return
    earlier = receipt_of(change.path)
    try:
        if change.after is None:
            change.path.resolve().unlink(missing_ok=True)  # Two assistants may share a skill.
        else:
            _write(change, change.after)
    except OSError as error:
        change.refusal = f"it cannot be written: {error.strerror}"
        return
    receipts = read_cache(_receipts_file())
    if change.receipt:
        change.receipt.changed_at = time.time()
        receipts[str(change.path)] = msgspec.to_builtins(change.receipt)
    else:
        receipts.pop(str(change.path), None)
        for folder in earlier.made_folders if earlier else ():
            with suppress(OSError):  # It stays if anything else has moved in.
                os.rmdir(folder)
    write_json(_receipts_file(), receipts)


def receipt_of(path: Path) -> Receipt | None:
    fields = read_cache(_receipts_file()).get(str(path))
    return msgspec.convert(fields, Receipt) if fields else None


def _files(client: Client, project: Path | None, with_mcp: bool) -> list[Change]:
    parts = {client.hooks_file(project): [HOOKS]}
    for path in client.mcp_files(project) if with_mcp else ():
        parts.setdefault(path, []).append(MCP)
    parts |= {path: [SKILL] for path in skills.paths(client, project)}
    return [Change(client, path.absolute(), names, project) for path, names in parts.items()]


def _planned(change: Change, edit: Callable[[Change], str | None]) -> Change:
    try:
        change.before = _read(change.path)
        change.after = edit(change)
        if change.is_needed and change.before is not None and not os.access(change.path, os.W_OK):
            change.refusal = "it is read-only"
    except UnicodeError:
        change.refusal = "it is not UTF-8 text"
    except OSError as error:
        change.refusal = f"it cannot be read: {error.strerror}"
    except ValueError as error:
        change.refusal = f"it cannot be understood: {error}"
    return change


def _read(path: Path) -> str | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > CONFIG_MAX_BYTES:
        raise ValueError(f"it is not a file of at most {CONFIG_MAX_BYTES >> 20} MiB")
    return path.read_bytes().decode()


def _install(change: Change) -> str:
    client, text, portable = change.client, change.before or "", change.project is not None
    missing = [str(folder) for folder in change.path.parents if not folder.exists()]
    fresh = Receipt(existed=change.before is not None, made_folders=missing)
    if SKILL in change.parts:
        change.receipt = receipt_of(change.path) or fresh
        is_theirs = change.before is not None and not skills.is_ours(text)
        return text if is_theirs else skills.text_for(change.path)
    server = client.mcp_entry(programs.program(programs.MCP_PROGRAM, portable=portable))
    if variables := programs.variables(portable=portable):
        server["env"] = variables
    if change.path.suffix == ".toml":
        is_ours = toml_config.remove_server(text, client.mcp_section) != text
        change.receipt = (receipt_of(change.path) or Receipt()) if is_ours else fresh
        return toml_config.add_server(text, client.mcp_section, server)
    if jsonc.is_blank(text):
        fresh.blank_text, text = change.before, _with_empty_object(text)
    document = jsonc.Document(text)
    fresh.containers = json_config.shared_paths(document, client)
    is_ours = json_config.holds_ours(document, client)
    change.receipt = (receipt_of(change.path) or Receipt()) if is_ours else fresh
    if HOOKS in change.parts:
        entries = {
            event: client.hook_entry(
                event, programs.hook_command(client.name, event, portable=portable)
            )
            for event in client.hook_events
        }
        json_config.add_hooks(document, client, entries)
    if MCP in change.parts:
        json_config.add_server(document, client, server)
    return document.text


def _uninstall(change: Change) -> str | None:
    client, text, receipt = change.client, change.before, receipt_of(change.path) or Receipt()
    if SKILL in change.parts:
        return None if skills.is_ours(text) else text
    if text is None or jsonc.is_blank(text):
        return text
    if change.path.suffix == ".toml":
        after = toml_config.remove_server(text, client.mcp_section)
        return after if after or receipt.existed else None
    document = jsonc.Document(text)
    if not json_config.holds_ours(document, client):
        return text
    json_config.remove_all(document, client, receipt.containers)
    if receipt.blank_text is not None and document.text == _with_empty_object(receipt.blank_text):
        return receipt.blank_text
    return None if document.text.strip() == "{}" and not receipt.existed else document.text


def _with_empty_object(blank: str) -> str:
    return f"{blank}\n{{}}\n" if blank else "{}\n"


def _write(change: Change, text: str) -> None:
    change.path.parent.mkdir(parents=True, exist_ok=True)
    data = text.encode()
    if change.before is not None:
        write_atomically(change.path, data, mode=change.path.stat().st_mode & 0o777, durable=True)
    elif change.project:
        write_atomically(change.path, data, mode=SHARED_FILE_MODE, durable=True)
    else:
        write_atomically(change.path, data, durable=True)


def _receipts_file() -> Path:
    return home() / "installed.json"
