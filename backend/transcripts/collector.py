"""Gathers the entries, usage and facts that a parser yields."""

import zlib
from enum import IntEnum
from typing import Any

from backend.common import jsonio
from backend.common.text import one_line
from backend.transcripts import diffs, recall
from backend.transcripts.decoding import PADDING
from backend.transcripts.model import Entry, Kind, Origin, Parsed, Usage
from backend.transcripts.prompts import split_prompt
from backend.transcripts.state import State, Stream
from backend.transcripts.values import Json, moment, string

# Each is several times what real sessions need.
MAX_UNKNOWN_TYPES = 50
MAX_ID_CHARS = 200
TITLE_MAX_CHARS = 100


class Title(IntEnum):
    """Where a title came from; a better source replaces a worse one."""

    COMMAND = 1
    GREETING = 2
    REQUEST = 3
    CLIENT = 4
    PERSON = 5


class Collector:
    def __init__(self, state: State, source_id: str, agent_id: str) -> None:
        self.state = state
        self.facts = state.facts
        self.source_id = source_id
        self.agent_id = agent_id
        self.stream = Stream()
        self.entries: dict[str, Entry] = {}
        self.usage: dict[str, Usage] = {}
        self.retracted: dict[str, None] = {}
        self.retracted_usage: dict[str, None] = {}
        # These describe the record in hand, and go on every entry that it yields.
        self.raw = b""
        self.origin = Origin(0, 0)
        self.agent = ""
        self.copied = False

    def finish(self) -> Parsed:
        facts, ended_at = self.facts, self.state.ended_at
        facts.bad_records = sum(self.state.bad_records.values())
        facts.ended = bool(ended_at and (facts.last_at or ended_at) <= ended_at)
        return Parsed(
            jsonio.dumps(self.state),
            facts,
            list(self.entries.values()),
            list(self.usage.values()),
            list(self.retracted),
            list(self.retracted_usage),
        )

    def checksum(self) -> str:
        content = self.raw.strip(PADDING)
        return f"{zlib.crc32(content):08x}"

    def key_for(self, native_id: object = None) -> str:
        if isinstance(native_id, str) and 0 < len(native_id) <= MAX_ID_CHARS:
            return native_id
        return f"{self.origin.number}-{self.checksum()}"

    def note_time(self, value: object) -> None:
        self.stream.at = moment(value) or self.stream.at

    def note_folder(self, cwd: object) -> None:
        if cwd and isinstance(cwd, str) and cwd != self.stream.cwd:
            self.stream.cwd = diffs.resolve(cwd)
            self.facts.cwd = self.facts.cwd or self.stream.cwd

    def note_model(self, model: object) -> None:
        if model and isinstance(model, str):
            self.stream.model = model
            if not self.agent:
                self.facts.model = model

    def note_title(self, text: object, source: Title) -> None:
        """The first request stands, but a client may rename a session."""
        rank = self.state.title_rank
        if (source > rank or source == rank >= Title.CLIENT) and string(text).strip():
            self.facts.title = one_line(string(text).strip(), TITLE_MAX_CHARS)
            self.state.title_rank = int(source)

    def put(self, entry: Entry) -> Entry:
        if recall.holds_fence(entry.text) or recall.holds_fence(entry.seen or ""):
            entry.recalled = True
        self.entries[entry.key] = entry
        return entry

    def add(self, key: str, kind: Kind, text: str = "", **fields: Any) -> Entry:
        at, facts = self.stream.at, self.facts
        if at and not self.copied and kind is not Kind.UNKNOWN:
            facts.started_at = min(facts.started_at or at, at)
            # Clients write notices while they exit, which must not reopen the session.
            if kind is not Kind.CONTEXT or not facts.last_at:
                facts.last_at = max(facts.last_at or at, at)
        entry = Entry(
            key, kind, text, at, self.origin, agent=self.agent, copied=self.copied, **fields
        )
        if kind in (Kind.ASSISTANT, Kind.REASONING, Kind.TOOL_CALL):
            entry.model = self.stream.model
        return self.put(entry)

    def retract(self, key: str) -> None:
        self.entries.pop(key, None)
        self.retracted[key] = None

    def say(self, key: str, kind: Kind, text: str, label: str = "") -> list[Entry]:
        """Adds a message, with machine-made and recalled parts as entries of their own."""
        if not text:
            return []
        entries: list[Entry] = []
        pieces = split_prompt(text) if kind is Kind.USER else [(text, label)]
        for piece, piece_label in pieces:
            for part, fenced in recall.split_fenced(piece):
                if entries and part.isspace():
                    entries[-1].text += part
                    continue
                part_key = f"{key}.{len(entries)}" if entries else key
                part_label = piece_label or ("recalled" if fenced else "")
                part_kind = Kind.CONTEXT if part_label else kind
                entries.append(self.add(part_key, part_kind, part, label=part_label))
                if part_kind is Kind.USER and self.state.title_rank < Title.REQUEST:
                    self._title_from_request(part)
        return entries

    def _title_from_request(self, text: str) -> None:
        text = text.rpartition("## My request for Codex:")[2].replace("[image]", "").strip()
        if not self.agent and not (self.copied and self.agent_id):
            is_word = text.isascii() and len(text) < 12 and " " not in text
            self.note_title(text, Title.GREETING if is_word else Title.REQUEST)

    def spend(self, usage: Usage) -> None:
        usage.model = usage.model or self.stream.model
        usage.at, usage.copied = self.stream.at, self.copied
        self.usage[usage.key] = usage

    def unknown(self, record_type: object, record: Json, key: str = "") -> None:
        name = one_line(string(record_type), 60) or "untyped"
        totals, counts = self.facts.unknown_records, self.stream.unknown_records
        counted = name if name in totals or len(totals) < MAX_UNKNOWN_TYPES else "other"
        counts[counted] = counts.get(counted, 0) + 1
        totals[counted] = max(totals.get(counted, 0), counts[counted])
        entry = self.add(key or self.key_for(), Kind.UNKNOWN, label=name, extra=record)
        entry.recalled = b"backscroll-history" in self.raw
