"""What all parsers share: walking the records, and pairing calls with results."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from backend.common import jsonio
from backend.common.text import one_line
from backend.transcripts import recall, spills, tools
from backend.transcripts.collector import Collector
from backend.transcripts.decoding import PADDING, decode
from backend.transcripts.model import Entry, FileTouch, Kind, Origin, Records
from backend.transcripts.state import Call, Stream, remember
from backend.transcripts.values import Json, mapping, moment, string
from hooks_installer.compression import find_marker

# Each is several times what real sessions need at one moment.
MAX_STREAMS = 16
MAX_OPEN_CALLS = 128
MAX_EARLY_RESULTS = 8
MAX_DOCUMENT_LINES = 1_000_000
_SPILL_NOTICE = re.compile(
    r"(?:<persisted-output>|Error: result \(|Output too large).{0,300}?"
    r"(?:[Ss]aved to|full output see):? [^\n]{0,500}?[/\\]([\w.-]+\.(?:txt|json))\b",
    re.DOTALL,
)


class Parser(Collector, ABC):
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
        elif event == "injected" and self.origin:
            key, text = (
                f"injected:{self.stream.at}:{self.origin.number}",
                string(payload.get("text")),
            )
            self.add(key, Kind.CONTEXT, text, label=recall.INJECTED, seen="", recalled=True)
        elif event == "compressed" and payload.get("mode") == "on":
            name = spills.occurrence(self.state.spills, string(payload.get("marker")))
            self._whole_output(name, string(payload.get("original")))
        elif event == "compression" and self.facts.extra.get("compression") != "on":
            self.facts.extra["compression"] = one_line(string(payload.get("mode")), 10)

    def read_row(self, record: Json) -> None:
        """Reads one row of an editor's database."""
        self.unknown("store", record)

    def read_side(self, name: str, raw: bytes) -> None:
        self._whole_output(name, raw.decode("utf-8", "replace"))

    def _whole_output(self, name: str, text: str) -> None:
        if result := spills.file_arrived(self.state.spills, name, text):
            self.put(result)
        elif name not in self.state.spills.joined:
            # Kept on its own until the result that points to it is read.
            entry = Entry(f"side:{name}", Kind.CONTEXT, text, origin=self.origin, label="side_file")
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
            if self.stream.document or (number == 0 and raw.strip(PADDING) == b"{"):
                raw = self._gather_document(raw)
            self._read_line(raw, readers[batch.stream])
        if bad := self.stream.bad_records:
            worst = self.state.bad_records
            worst[batch.stream] = max(worst.get(batch.stream, 0), bad)

    def _gather_document(self, line: bytes) -> bytes:
        """An indented document may be sent line by line, if its name ends in .jsonl."""
        lines = self.stream.document
        if not lines or (line[:1].isspace() and len(lines) < MAX_DOCUMENT_LINES):
            lines.append(line)
            return b""
        self.stream.document = []
        return b"\n".join([*lines, line])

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

    def call(self, key: str, call_id: str, name: str, arguments: Any, **fields: Any) -> Entry:
        entry = self.add(key, Kind.TOOL_CALL, call_id=call_id, arguments=arguments, **fields)
        call = self.expect(call_id, key, name, arguments)
        entry.tool = call.tool
        # An edit or a sub-agent's task may quote recalled text.
        if b"backscroll-history" in self.raw and recall.holds_fence(str(arguments)):
            entry.recalled = call.recalled = True
        if early := self.stream.early_results.pop(call_id, None):
            self.put(self.pair(early, self.stream.calls.pop(call_id)))
        return entry

    def expect(self, call_id: str, key: str, name: str, arguments: Any) -> Call:
        """Prepares for a result, without adding an entry for its call."""
        tool, files = tools.describe(name, arguments, self.stream.cwd)
        recalled = recall.is_recall(tool, arguments) or any(
            touch.how == "read" and recall.is_artifact(touch.path) for touch in files
        )
        call = Call(key, tool, files, recalled)
        remember(self.stream.calls, call_id, call, MAX_OPEN_CALLS)
        return call

    def result(
        self, key: str, call_id: str, text: str, files: list[FileTouch] | None = None, **fields: Any
    ) -> Entry:
        """Adds a result. Without `files`, it touches what its call's arguments said."""
        earlier = self.entries.get(key)
        entry = self.add(key, Kind.TOOL_RESULT, text, call_id=call_id, files=files or [], **fields)
        entry.failed = entry.failed or bool(entry.exit_code)
        if call := self.stream.calls.pop(call_id, None):
            self.pair(entry, call)
        else:
            remember(self.stream.early_results, call_id, entry, MAX_EARLY_RESULTS)
        if notice := _SPILL_NOTICE.match(text):
            self._complete_preview(notice[1], entry, earlier)
        elif marker := find_marker(text):
            name = spills.occurrence(self.state.spills, marker, key)
            self._complete_preview(name, entry, earlier)
        return entry

    def _complete_preview(self, name: str, result: Entry, earlier: Entry | None) -> None:
        if self.state.spills.joined.get(name) == result.key:
            # The record has come again: its preview must not replace the whole text.
            if earlier:
                self.put(earlier)
            else:
                del self.entries[result.key]
        elif spills.preview_arrived(self.state.spills, name, result):
            self.retract(f"side:{name}")
            self.put(result)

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
