"""Copilot in VS Code: the chat store (a document, or a log of changes to it) or hook events."""

from typing import Any

from backend.transcripts import overlap
from backend.transcripts.clients.copilot_cli import CopilotCli
from backend.transcripts.clients.vscode_request import Step, call_id_of, steps
from backend.transcripts.collector import Title
from backend.transcripts.model import Entry, Kind, Usage
from backend.transcripts.state import remember
from backend.transcripts.values import (
    Json,
    count,
    integer,
    mapping,
    mappings,
    sequence,
    string,
    text_of,
    unpacked,
)

# Only the latest requests still change, so only they are kept to apply changes to.
MAX_OPEN_REQUESTS = 8
MAX_SHOWN_REQUESTS = 64
_WHOLE, _SET, _PUSH, _DELETE = range(4)
_REQUEST_FIELDS = (
    *("requestId", "timestamp", "modelId", "message", "response", "result"),
    *("promptTokens", "completionTokens"),
)


class VscodeCopilot(CopilotCli):
    def read(self, record: Json) -> None:
        if "requests" in record:
            self._document(record)
        elif record.get("kind") == _WHOLE:
            self._document(mapping(record.get("v")))
        elif record.get("kind") in (_SET, _PUSH, _DELETE):
            self._change(record, sequence(record.get("k")))
        else:
            super().read(record)

    def read_hook(self, event: str, payload: Json) -> None:
        super().read_hook(event, payload)
        self.note_folder(payload.get("cwd"))
        if event == "userpromptsubmit" and not payload.get("transcript_path"):
            self._say("hooks", f"said:{self.key_for()}", Kind.USER, string(payload.get("prompt")))
        if event != "posttooluse":
            return
        call_id = self.key_for(call_id_of(payload.get("tool_use_id")))
        if self._tells("hooks", f"result:{call_id}"):
            name, arguments = string(payload.get("tool_name")), unpacked(payload.get("tool_input"))
            self.expect(call_id, call_id, name, arguments)
            text = text_of(payload.get("tool_response"))
            self.result(f"result:{call_id}", call_id, text).files = []  # The call has them.

    def message(self, key: str, kind: Kind, text: str) -> list[Entry]:
        return self._say("events", key, kind, text)

    def requested(self, entry: Entry) -> None:
        if call := self.stream.calls.get(entry.call_id):
            call.result = entry

    def complete(self, key: str, data: Json) -> None:
        """These events say only whether a call worked; a hook brings its result."""
        if data.get("success") is False or data.get("result"):
            super().complete(f"result:{self.key_for(data.get('toolCallId'))}", data)
        elif (call := self.stream.calls.pop(string(data.get("toolCallId")), None)) and call.result:
            call.result.files = call.files
            self.put(call.result)

    def _tells(self, source: str, name: str) -> bool:
        return overlap.is_first_teller(self.state, source, name)

    def _say(self, source: str, key: str, kind: Kind, text: str) -> list[Entry]:
        if text and self._tells(source, overlap.occurrence(self.stream, kind + text, key)):
            return self.say(key, kind, text)
        return []

    def _document(self, document: Json) -> None:
        self.note_time(document.get("creationDate"))
        self.note_title(document.get("customTitle"), Title.CLIENT)
        self._push_requests(0, document.get("requests"))

    def _push_requests(self, start: int, requests: object) -> None:
        """Requests that the person undid stay, like everything else that was captured."""
        added = mappings(requests)
        self.stream.notes["length"] = start + len(added)
        for index, request in enumerate(added, start):
            self._show(index, {name: request[name] for name in _REQUEST_FIELDS if name in request})

    def _change(self, change: Json, path: list[Any]) -> None:
        notes = self.stream.notes
        if path == ["customTitle"]:
            self.note_title(change.get("v"), Title.CLIENT)
        elif path == ["requests"]:
            length = notes.get("length", 0) if change["kind"] == _PUSH else 0
            cut = integer(change.get("i"))
            self._push_requests(length if cut is None else cut, change.get("v"))
        elif path[:1] == ["requests"] and (len(path) == 2 or path[2] in _REQUEST_FIELDS):
            index = int(path[1])
            # What is added to a request long closed is kept apart from it.
            stand_in = {"requestId": f"late-{self.key_for()}"}
            holder = {"request": notes.get("requests", {}).get(str(index), stand_in)}
            _apply(holder, ["request", *path[2:]], change)
            self._show(index, mapping(holder.get("request")))

    def _show(self, index: int, request: Json) -> None:
        """Writes a request's entries, and takes back those that it no longer has."""
        requests = self.stream.notes.setdefault("requests", {})
        remember(requests, str(index), request, MAX_OPEN_REQUESTS)
        key = self.key_for(request.get("requestId") or f"request-{index}")
        self.note_time(request.get("timestamp"))
        self.note_model(string(request.get("modelId")).removeprefix("copilot/"))
        self.stream.cwd = self.facts.cwd
        entries = self._say("store", key, Kind.USER, text_of(request.get("message")))
        for number, step in enumerate(steps(request)):
            entries += self._step(f"{key}:{number}", step)
        result = mapping(request.get("result"))
        error = string(mapping(result.get("errorDetails")).get("message"))
        entries += self.say(f"{key}:error", Kind.CONTEXT, error, "error")
        self._replace(key, entries)

        tokens = mapping(result.get("metadata")) | mapping(result.get("usage")) | result | request
        given = count(tokens.get("promptTokens"))
        made = count(tokens.get("outputTokens") or tokens.get("completionTokens"))
        if given or made:
            self.spend(Usage(key, input_tokens=given, output_tokens=made, total=True))

    def _step(self, key: str, step: Step) -> list[Entry]:
        if step.kind is Kind.UNKNOWN:
            self.facts.unknown_records.setdefault("part", 1)
            return [self.add(key, step.kind, label=step.name, extra=step.arguments)]
        if step.kind is not Kind.TOOL_CALL:
            return self._say("store", key, step.kind, step.text)
        # Keyed as in the hook transcript, so that a session with both has each call once.
        call_id = self.key_for(step.call_id or key)
        entry = self.call(f"call:{call_id}", call_id, step.name, step.arguments)
        if step.output is None or not self._tells("store", f"result:{call_id}"):
            call = self.stream.calls.pop(call_id, None)
            entry.files = call.files if call else []
            return [entry]
        outcome: Json = {"failed": step.failed, "exit_code": step.exit_code}
        return [entry, self.result(f"result:{call_id}", call_id, step.output, **outcome)]

    def _replace(self, request_key: str, entries: list[Entry]) -> None:
        shown = self.state.notes.setdefault("shown", {})
        before, keys = shown.get(request_key, []), [entry.key for entry in entries]
        remember(shown, request_key, keys, MAX_SHOWN_REQUESTS)
        same = 0
        while same < min(len(before), len(keys)) and before[same] == keys[same]:
            same += 1
        if same < len(before):
            # New entries go at the end, so all after the first difference are written afresh.
            for key in before[same:] + keys[same:]:
                self.retract(key)
            for entry in entries[same:]:
                self.put(entry)


def _apply(target: Any, path: list[Any], change: Json) -> None:
    *parents, last = path
    for step in parents:
        target = target.setdefault(step, {}) if isinstance(target, dict) else target[step]
    if isinstance(target, dict):
        last = str(last)
        target.setdefault(last, None)
    elif last == len(target):
        target.append(None)
    if change["kind"] == _PUSH:
        kept = sequence(target[last])[: integer(change.get("i"))]
        target[last] = kept + sequence(change.get("v"))
    else:
        target[last] = change.get("v") if change["kind"] == _SET else None
