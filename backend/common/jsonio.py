"""JSON that keeps every character. msgspec is fast, but refuses the lone surrogates in logs."""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def loads(data: bytes | str) -> Any:
    """Raises ValueError for anything that is not JSON, or is nested too deep to read."""
    try:
        try:
            return msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            return json.loads(data)
    except RecursionError:
        raise ValueError("The JSON is nested too deeply.") from None


def load_as(data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.convert(loads(data), shape)


def dumps(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeError:
        return ascii_dumps(value).encode()


def ascii_dumps(value: Any) -> str:
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))
