"""Turns a record's bytes into JSON objects, saving what it can from a damaged line."""

import json
from typing import Any

import msgspec

from backend.common.json_width import is_too_wide, may_be_too_wide

# Real records nest under 40 deep. Much deeper ones would break whatever encodes them later.
MAX_DEPTH = 150
# A failed attempt may scan the whole line, so a long line gets fewer attempts.
SALVAGE_BUDGET_CHARS = 50_000_000
# Writes that ran together join two or three records.
SALVAGE_MAX_RECORDS = 1000
# Fields that a record has, and the objects nested in it do not.
_ENVELOPE = frozenset({"uuid", "sessionId", "timestamp", "payload", "event", "message", "k"})
_PADDING = "\ufeff\x00 \t\r\n"
PADDING = _PADDING.encode()
_strict = msgspec.json.Decoder()
_lenient = json.JSONDecoder(strict=False)


def decode(raw: bytes) -> tuple[list[dict[str, Any]], bool]:
    """Returns the records in a line, and whether any of the line was lost."""
    if is_too_wide(raw):
        return [], True
    try:
        value = _strict.decode(raw)
    except (ValueError, RecursionError):
        return ([], True) if may_be_too_wide(raw) else _salvage(_as_text(raw).strip(_PADDING))
    if not isinstance(value, dict):
        return [], True
    if raw.count(b"{") + raw.count(b"[") > MAX_DEPTH and too_deep(value):
        return [], True
    return [value], False


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _as_text(raw: bytes) -> str:
    utf16 = raw.startswith((b"\xff\xfe", b"\xfe\xff"))
    return raw.decode("utf-16" if utf16 else "utf-8", "replace")


def _salvage(text: str) -> tuple[list[dict[str, Any]], bool]:
    """Reads objects that follow one another, or that follow a write which was cut short."""
    records: list[dict[str, Any]] = []
    lost = False
    position = 0
    attempts = max(SALVAGE_BUDGET_CHARS // (len(text) + 1), 4)
    while 0 <= position < len(text) and attempts:
        if len(records) == SALVAGE_MAX_RECORDS:
            return records, True
        try:
            value, end = _lenient.raw_decode(text, position)
        except RecursionError:
            return records, True
        except ValueError:
            value, end = None, position + 1
            attempts -= 1
        nested = text[end : end + 1] in (",", "]", "}")
        if (
            isinstance(value, dict)
            and not (lost and (nested or _ENVELOPE.isdisjoint(value)))
            and not too_deep(value)
        ):
            records.append(value)
            position = end
            while position < len(text) and text[position] in _PADDING:
                position += 1
        else:
            lost = True
            position = text.find('{"', end)
    return records, lost
