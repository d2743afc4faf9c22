"""Sessions that another tool has already normalized, in the shape of our transfer artifact.

They are stored like any other: as lines, each `{"session"|"entry"|"usage": {…}}`.
"""

import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from backend.common import jsonio
from backend.common.json_width import is_too_wide
from backend.transcripts import recall
from backend.transcripts.model import Entry, Facts, Kind, Origin, Parsed, Records, Usage

CLIENT_PREFIX = "import:"
_ENTRY_ALIASES = {"role": "kind", "content": "text", "timestamp": "at"}
_FACT_ALIASES = {"last_activity_at": "last_at"}
_ROLES = {"system": Kind.CONTEXT, "developer": Kind.CONTEXT, "tool": Kind.TOOL_RESULT}
Shape = TypeVar("Shape", Entry, Facts)


def to_lines(session: dict[str, Any], entries: list[Any], usage: list[Any]) -> Iterator[bytes]:
    """Raises ValueError, naming the item, if the parser could not read it back."""
    numbered = [("session", 0, session)]
    numbered += [("entry", *pair) for pair in enumerate(entries)]
    numbered += [("usage", *pair) for pair in enumerate(usage)]
    for name, index, item in numbered:
        try:
            _READERS[name](item, index)
            yield jsonio.dumps({name: item, "index": index}) + b"\n"
        except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
            raise ValueError(
                f"{name if name == 'session' else f'{name} {index}'}: {error}"
            ) from None


def parse(client: str, state: bytes | None, batches: Iterable[Records], **_: str) -> Parsed:
    parsed = Parsed(b"", jsonio.load_as(state or b"{}", Facts))
    for batch in batches:
        for number, line in enumerate(batch.items, batch.first_number):
            if is_too_wide(line):
                parsed.facts.bad_records += 1
                continue
            try:
                record = msgspec.convert(jsonio.loads(line), dict[str, Any])
                name = next(name for name in _READERS if name in record)
                _add(
                    parsed,
                    _READERS[name](record[name], record["index"]),
                    Origin(batch.stream_id, number),
                )
            except (ValueError, KeyError, StopIteration, RecursionError, msgspec.ValidationError):
                parsed.facts.bad_records += 1
    parsed.state = jsonio.dumps(parsed.facts)
    return parsed


def _add(parsed: Parsed, item: Facts | Entry | Usage, origin: Origin) -> None:
    facts = parsed.facts
    if isinstance(item, Facts):
        parsed.facts = msgspec.structs.replace(item, inherits_before=None)
    elif isinstance(item, Usage):
        parsed.usage.append(item)
    else:
        item.origin = origin
        parsed.entries.append(item)
        if item.kind == Kind.USER and not item.recalled:
            facts.title = facts.title or item.text[:200]
        facts.model = facts.model or item.model
        if item.at:
            facts.started_at = facts.started_at or item.at
            facts.last_at = max(facts.last_at or item.at, item.at)


def _convert(item: Any, shape: type[Shape], aliases: dict[str, str], **defaults: Any) -> Shape:
    fields = dict(msgspec.convert(item, dict[str, Any]))
    for alias, name in aliases.items():
        if name not in fields and isinstance(fields.get(alias), str):
            fields[name] = fields.pop(alias)
    if shape is Entry and isinstance(kind := fields.get("kind"), str):
        fields["kind"] = _ROLES.get(kind, kind)
    known = {k: v for k, v in fields.items() if k in shape.__struct_fields__ and v is not None}
    converted = msgspec.convert(defaults | known, shape)
    converted.extra |= {k: v for k, v in fields.items() if k not in shape.__struct_fields__}
    return converted


def _aware(at: datetime | None) -> datetime | None:
    return at.replace(tzinfo=at.tzinfo or UTC) if at else None


def _facts(item: Any, index: int) -> Facts:
    facts = _convert(item, Facts, _FACT_ALIASES)
    facts.started_at, facts.last_at = _aware(facts.started_at), _aware(facts.last_at)
    facts.bad_records, facts.unknown_records = 0, {}
    return facts


def _entry(item: Any, index: int) -> Entry:
    entry = _convert(item, Entry, _ENTRY_ALIASES, key="")
    entry.at, entry.fingerprint = _aware(entry.at), ""
    entry.recalled = entry.recalled or _is_recalled(entry)
    if entry.key:
        entry.extra.pop("id", None)  # An artifact's ids belong to the server that wrote it.
    else:
        checksum = zlib.crc32(entry.text.encode(errors="surrogatepass"))
        entry.key = str(entry.extra.get("id") or f"{index}:{checksum}")
    return entry


def _is_recalled(entry: Entry) -> bool:
    if entry.kind is Kind.TOOL_RESULT and entry.tool and recall.is_recall(entry.tool, None):
        return True
    return any(map(recall.holds_fence, (entry.text, entry.seen or "", str(entry.arguments))))


def _usage(item: Any, index: int) -> Usage:
    fields = msgspec.convert(item, dict[str, Any])
    return msgspec.convert({"key": str(index), **fields, "fingerprint": ""}, Usage)


_READERS: dict[str, Any] = {"session": _facts, "entry": _entry, "usage": _usage}
