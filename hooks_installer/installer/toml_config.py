"""Our MCP server's entry in a TOML file, as Codex keeps it."""

import tomllib
from contextlib import suppress
from typing import Any

import tomlkit

from hooks_installer.clients.sources import Json, dig
from hooks_installer.installer.json_config import SERVER_NAME, server_settings

_BYTE_ORDER_MARK = "\ufeff"


def read(text: str) -> Json:
    return tomllib.loads(text.removeprefix(_BYTE_ORDER_MARK))


def add_server(text: str, section: str, entry: Json) -> str:
    config = read(text)
    if not isinstance(config.get(section, {}), dict):
        raise ValueError(f"{section} should be a table")
    if dig(config, section, SERVER_NAME) is None:
        # A block at the end touches nothing else; only an inline table cannot be added to so.
        with suppress(tomllib.TOMLDecodeError):
            read(appended := text + _block(text, section, entry))
            return appended
    document = _parse(text)
    for path, value in server_settings((section, SERVER_NAME), entry, config):
        if not isinstance(table := dig(document, *path[:-1]), dict):
            raise ValueError(f"{'.'.join(map(str, path[:-1]))} should be a table")
        if dig(config, *path) != value:
            table[path[-1]] = value
    return _write(text, document)


def remove_server(text: str, section: str) -> str:
    entry = dig(read(text), section, SERVER_NAME)
    if entry is None:
        return text
    if (block := _block(text, section, entry)) in text:
        before, _, after = text.partition(block)
        return before + (_newline(text) if after and not before.endswith("\n") else "") + after
    document = _parse(text)
    del document[section][SERVER_NAME]
    return _write(text, document)


def _block(text: str, section: str, entry: Json) -> str:
    return f"\n{tomlkit.dumps({section: {SERVER_NAME: entry}})}".replace("\n", _newline(text))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _parse(text: str) -> Any:
    return tomlkit.parse(text.removeprefix(_BYTE_ORDER_MARK))


def _write(original: str, document: Any) -> str:
    text = (
        _BYTE_ORDER_MARK if original.startswith(_BYTE_ORDER_MARK) else ""
    ) + document.as_string()
    read(text)
    return str(text)
