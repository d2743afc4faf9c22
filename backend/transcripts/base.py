"""What all parsers share: walking the records, and collecting what they yield."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from backend.common import jsonio
from backend.common.text import one_line
from backend.transcripts import diffs, recall, spills, tools
from backend.transcripts.decoding import decode
from backend.transcripts.model import Entry, FileTouch, Kind, Origin, Parsed, Records, Usage
from backend.transcripts.prompts import split_prompt
from backend.transcripts.state import Call, State, Stream, remember
from backend.transcripts.values import Json, mapping, moment, string

# Each is several times what real sessions need at one moment.
MAX_STREAMS = 16
MAX_OPEN_CALLS = 128
MAX_EARLY_RESULTS = 8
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


class Parser(ABC):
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

    @abstractmethod
    def read(self, record: Json) -> None:
        """Reads one record of the transcript."""

    def read_hook(self, event: str, payload: Json) -> None:
        """Reads one hook event, whose name is given in lower case."""
        if event == "sessionend":
            self.state.ended_at = self.stream.at or self.facts.last_at
        elif event == "precompact":
            self.stream.compactions_announced += 1
            self.facts.compactions_announced = max(
                self.facts.compactions_announced, self.stream.compactions_announced
            )
        elif event in ("stop", "agentstop", "afteragent"):
            spills.end_turn(self.state.spills)

    def read_row(self, record: Json) -> None:
        """Reads one row of an editor's database."""
        self.unknown("store", record)

    def read_side(self, name: str, raw: bytes) -> None:
        key, text = f"side:{name}", raw.decode("utf-8", "replace")
        if result := spills.file_arrived(self.state.spills, name, text):
            self.put(result)
        elif name not in self.state.spills.joined:
            # Kept on its own until the result that points to it is read.
            entry = Entry(key, Kind.CONTEXT, text, origin=self.origin, label="side_file")
            entry.recalled = "backscroll" in name
            self.put(entry)

    def feed(self, batch: Records) -> None:
        if batch.stream.startswith("side/"):
            self.origin = Origin(batch.stream_id, batch.first_number)
            self.read_side(batch.stream.removeprefix("side/"), b"".join(batch.items))
            return
        readers = {"transcript": self.read, "hooks": self._read_event, "store": self.read_row}
        if not batch.items or batch.stream not in readers:
            return
        name = f"{batch.stream}:{batch.stream_id}"
        self.stream = self.state.streams.get(name) or Stream()
        remember(self.state.streams, name, self.stream, MAX_STREAMS)
        for number, raw in enumerate(batch.items, batch.first_number):
            self.origin = Origin(batch.stream_id, number)
            self._read_line(raw, readers[batch.stream])
        if bad := self.stream.bad_records:
            worst = self.state.bad_records
            worst[batch.stream] = max(worst.get(batch.stream, 0), bad)

    def _read_line(self, raw: bytes, read: Callable[[Json], None]) -> None:
        records, lost = decode(raw)
        for record in records:
            self.raw = raw if len(records) == 1 else jsonio.dumps(record)
            self.agent, self.copied = "", False
            try:
                read(record)
            except Exception:  # Whatever is wrong with one record must cost no other.
                lost = True
        self.stream.bad_records += lost

    def _read_event(self, record: Json) -> None:
        self.stream.at = moment(record.get("at"))
        self.read_hook(string(record.get("event")).lower(), mapping(record.get("payload")))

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
        content = self.raw.strip(b"\xef\xbb\xbf \t\r\n")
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
        if recall.FENCE_START in entry.text or recall.FENCE_START in (entry.seen or ""):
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

    def call(self, key: str, call_id: str, name: str, arguments: Any, **fields: Any) -> Entry:
        tool, files = tools.describe(name, arguments, self.stream.cwd)
        entry = self.add(key, Kind.TOOL_CALL, call_id=call_id, tool=tool, **fields)
        entry.arguments = arguments
        # An edit or a sub-agent's task may quote recalled text.
        entry.recalled = b"backscroll-history" in self.raw and recall.FENCE_START in str(arguments)
        recalled = recall.is_recall(tool, arguments) or any(
            touch.how == "read" and recall.is_artifact(touch.path) for touch in files
        )
        call = Call(key, tool, files, recalled or entry.recalled)
        if early := self.stream.early_results.pop(call_id, None):
            self.put(self.pair(early, call))
        else:
            remember(self.stream.calls, call_id, call, MAX_OPEN_CALLS)
        return entry

    def result(
        self, key: str, call_id: str, text: str, files: list[FileTouch] | None = None, **fields: Any
    ) -> Entry:
        """Adds a result. Without `files`, it touches what its call's arguments said."""
        entry = self.add(key, Kind.TOOL_RESULT, text, call_id=call_id, files=files or [], **fields)
        entry.failed = entry.failed or bool(entry.exit_code)
        if call := self.stream.calls.pop(call_id, None):
            return self.pair(entry, call)
        remember(self.stream.early_results, call_id, entry, MAX_EARLY_RESULTS)
        return entry

    @staticmethod
    def pair(result: Entry, call: Call) -> Entry:
        result.tool = call.tool
        result.recalled = result.recalled or call.recalled
        if not result.files:
            # A command line that fails at its end has still written its here-documents.
            ran = result.exit_code is not None
            result.files = [
                touch
                for touch in call.files
                if not result.failed or (ran and touch.shell and touch.diff)
            ]
        return result

    def spilled_result(self, path: str, key: str, call_id: str, text: str, **fields: Any) -> None:
        """Adds a result that is only a preview of the side file at `path`."""
        name = path.replace("\\", "/").rpartition("/")[2]
        if name in self.state.spills.joined:
            # This is a second copy of the transcript: its preview must not replace the whole.
            self.stream.calls.pop(call_id, None)
            return
        result = self.result(key, call_id, text, **fields)
        if spills.preview_arrived(self.state.spills, name, result):
            self.retract(f"side:{name}")
            self.put(result)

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
        entry.recalled = recall.FENCE_START.encode() in self.raw
