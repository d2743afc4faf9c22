"""Reads native values, any of which may be missing or of the wrong type."""

import re
from collections.abc import Mapping, Set
from datetime import UTC, datetime
from typing import Any

from backend.common import jsonio
from backend.common.json_width import is_too_wide
from backend.transcripts.decoding import too_deep

Json = dict[str, Any]

# Far above any real count of tokens or lines, and within a database's integer.
MAX_COUNT = 2**31 - 1
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MEDIA_TYPES = frozenset({"image", "input_image", "local_image", "document", "audio"})


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Json]:
    return [item for item in sequence(value) if isinstance(item, dict)]


def integer(value: object) -> int | None:
    # Gateways write whole numbers as 5.0 or "5".
    if (isinstance(value, float) and value.is_integer()) or (
        isinstance(value, str) and value.isdecimal() and len(value) < 20
    ):
        value = int(value)
    return value if type(value) is int and abs(value) <= MAX_COUNT else None


def count(value: object) -> int:
    return max(integer(value) or 0, 0)


def first_string(fields: Mapping[str, Any], *names: str) -> str:
    for name in names:
        if (value := fields.get(name)) and isinstance(value, str):
            return value
    return ""


def other_fields(fields: Json, known: Set[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in known}


def if_unique(native_id: str) -> str:
    """Only a UUID can be trusted to name the same thing in every file."""
    return native_id if _UUID.fullmatch(native_id) else ""


def moment(value: object) -> datetime | None:
    """ISO text, or seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            at = datetime.fromisoformat(value)
            at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
        elif isinstance(value, int | float):
            at = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return at if 2000 <= at.year < 3000 else None


def unpacked(value: Any) -> Any:
    """Several clients write a JSON object inside a string."""
    if isinstance(value, str) and value.startswith("{"):
        if is_too_wide(value.encode(errors="replace")):
            return value
        try:
            inner = jsonio.loads(value)
        except ValueError:
            return value
        return value if too_deep(inner) else inner
    return value


def text_of(content: Any) -> str:
    """The text of a string, a block or a list of blocks. Anything else is shown as JSON."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict):
        if isinstance(text := content.get("text"), str):
            return text
        kind = string(content.get("type"))
        if kind in _MEDIA_TYPES or "inlineData" in content:
            return f"[{kind.rpartition('_')[2] or 'image'}]"
        if kind == "encrypted_content":
            return "[encrypted]"
    return jsonio.dumps(content).decode()


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())
