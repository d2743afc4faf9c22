"""Our entries in an assistant's JSON files."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from hooks_installer.clients.base import Client
from hooks_installer.clients.sources import Json, dig
from hooks_installer.installer.jsonc import Document, Path
from hooks_installer.installer.programs import is_our_command

SERVER_NAME = "backscroll"
_HOOKS = "hooks"
_COMMAND_FIELDS = ("command", "bash", "powershell")


def add_hooks(document: Document, client: Client, entries: Mapping[str, Json]) -> None:
    """An entry keeps its place, or goes last: Codex trusts hooks by their position."""
    for name, value in client.hooks_file_defaults.items():
        if not document.has((name,)):
            document.set((name,), value)
    places = {}
    for path in reversed(list(_our_hooks(document))):
        event = str(path[1])
        is_whole_entry = len(path) == 3
        if event in entries and is_whole_entry and event not in places:
            places[event] = path
            document.set(path, entries[event])
        else:
            _remove(document, path, kept=())
    for event, entry in entries.items():
        if event not in places:
            others = document.get((_HOOKS, event))
            document.set((_HOOKS, event, len(others) if isinstance(others, list) else 0), entry)


def add_server(document: Document, client: Client, entry: Json) -> None:
    for path, value in server_settings((client.mcp_section, SERVER_NAME), entry, document.value):
        document.set(path, value)


def server_settings(path: Path, entry: Json, config: Json) -> Iterator[tuple[Path, Any]]:
    """Settings that the person has added to our entry, or changed in it, stay."""
    if (present := dig(config, *path)) is None:
        yield path, entry
        return
    for name, value in entry.items():
        if name == "env":
            yield from server_settings((*path, name), value, config)
        elif name in ("command", "BACKSCROLL_HOME") or dig(present, name) is None:
            yield (*path, name), value


def remove_all(document: Document, client: Client, kept: Collection[Path]) -> None:
    """`kept` names the containers that were there before us, and stay even if empty."""
    for path in reversed(list(_our_hooks(document))):
        _remove(document, path, kept)
    if document.has((client.mcp_section, SERVER_NAME)):
        _remove(document, (client.mcp_section, SERVER_NAME), kept)
    for name, value in client.hooks_file_defaults.items():
        if not document.get((_HOOKS,)) and document.get((name,)) == value and (name,) not in kept:
            document.remove((name,))


def holds_ours(document: Document, client: Client) -> bool:
    return any(_our_hooks(document)) or document.has((client.mcp_section, SERVER_NAME))


def shared_paths(document: Document, client: Client) -> list[Path]:
    """Which of the places that we may create are there already."""
    events: list[Path] = [(_HOOKS, event) for event in client.hook_events]
    tops: list[Path] = [
        (name,) for name in (_HOOKS, client.mcp_section, *client.hooks_file_defaults)
    ]
    return list(filter(document.has, [*tops, *events]))


def _our_hooks(document: Document) -> Iterator[Path]:
    """Whole entries, and our handlers inside a group that also holds someone else's."""
    hooks = document.get((_HOOKS,))
    for event, entries in hooks.items() if isinstance(hooks, dict) else ():
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            group = dig(entry, _HOOKS)
            handlers = group if isinstance(group, list) else [entry]
            ours = [number for number, handler in enumerate(handlers) if _is_ours(handler)]
            if ours and len(ours) == len(handlers):
                yield (_HOOKS, event, index)
            else:
                yield from ((_HOOKS, event, index, _HOOKS, number) for number in ours)


def _is_ours(handler: object) -> bool:
    return any(is_our_command(dig(handler, name)) for name in _COMMAND_FIELDS)


def _remove(document: Document, path: Path, kept: Collection[Path]) -> None:
    document.remove(path)
    parent = path[:-1]
    if parent and not document.get(parent) and parent not in kept:
        _remove(document, parent, kept)
