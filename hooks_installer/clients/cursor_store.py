"""Cursor's SQLite databases, which are live while it runs and so are only ever opened to read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from hooks_installer.clients.editors import path_of_uri, workspace_folder
from hooks_installer.clients.sources import Json, dig, json_object, text_at

SQLITE_MAGIC = b"SQLite format 3\0"
_HEADER = "composerData:"
# The unsent draft, and keys to data that we do not take.
_PRIVATE_FIELDS = ("text", "richText")
_PRIVATE_SUFFIX = "EncryptionKey"


def chats(path: Path) -> dict[str, str]:
    """The id of each chat in which something was said, and its project's folder if known."""
    with _reading(path) as database:
        if not _has_table(database, "cursorDiskKV"):
            return {}
        folders = _workspace_folders(path.parent.parent / "workspaceStorage")
        for header in _chat_list(database, "composer.composerHeaders"):
            folders[text_at(header, "composerId")] = _folder(header)
        found = {}
        for key, header in _with_prefix(database, _HEADER):
            chat_id = key.removeprefix(_HEADER)
            if header.get("conversation") or any(_with_prefix(database, f"bubbleId:{chat_id}:")):
                found[chat_id] = _folder(header) or folders.get(chat_id, "")
        return found


def rows(path: Path, chat_id: str) -> Iterator[tuple[str, Json]]:
    """A chat's header, then its messages: those that the header lists first, in its order."""
    with _reading(path) as database:
        header = _value(database, _HEADER + chat_id)
        if header is None:
            return
        prefix = f"bubbleId:{chat_id}:"
        listed = header.get("fullConversationHeadersOnly")
        in_order = listed if isinstance(listed, list) else []
        keys = [prefix + text_at(bubble, "bubbleId") for bubble in in_order]
        query = "SELECT key FROM cursorDiskKV WHERE key >= ? AND key < ? ORDER BY rowid"
        stored = [key for (key,) in database.execute(query, _range(prefix))]
        if not (stored or header.get("conversation")):
            return
        yield _HEADER + chat_id, {name: header[name] for name in header if _is_public(name)}
        for key in dict.fromkeys(keys + stored):
            if (bubble := _value(database, key)) is not None:
                yield key, bubble


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    # With no log beside it nobody is writing, and `immutable` keeps SQLite from creating one.
    in_use = any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))
    address = f"{path.absolute().as_uri()}?mode=ro&immutable={int(not in_use)}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise OSError(f"Cannot read {path}: {error}") from error


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return any(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))


def _value(database: sqlite3.Connection, key: str, table: str = "cursorDiskKV") -> Json | None:
    query = f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?"
    return json_object(dig(database.execute(query, [key]).fetchone(), 0))


def _with_prefix(database: sqlite3.Connection, prefix: str) -> Iterator[tuple[str, Json]]:
    query = "SELECT key, CAST(value AS BLOB) FROM cursorDiskKV WHERE key >= ? AND key < ?"
    for key, data in database.execute(query, _range(prefix)):
        if (value := json_object(data)) is not None:
            yield key, value


def _range(prefix: str) -> tuple[str, str]:
    """Unlike LIKE, a range uses the index, in a database that can reach many gigabytes."""
    return prefix, prefix.removesuffix(":") + ";"


def _chat_list(database: sqlite3.Connection, key: str) -> list[Any]:
    value = _value(database, key, "ItemTable") if _has_table(database, "ItemTable") else None
    listed = dig(value, "allComposers")
    return listed if isinstance(listed, list) else []


def _workspace_folders(storage: Path) -> dict[str, str]:
    """Before version 3, each workspace listed its own chats."""
    folders = {}
    for path in storage.glob("*/state.vscdb"):
        with suppress(OSError), _reading(path) as database:
            folder = workspace_folder(path.parent)
            for header in _chat_list(database, "composer.composerData"):
                folders[text_at(header, "composerId")] = folder
    return folders


def _folder(header: Any) -> str:
    uri = dig(header, "workspaceIdentifier", "uri")
    if isinstance(uri, str):
        return path_of_uri(uri)
    return text_at(uri, "fsPath") or text_at(uri, "path")


def _is_public(field: str) -> bool:
    return field not in _PRIVATE_FIELDS and not field.endswith(_PRIVATE_SUFFIX)
