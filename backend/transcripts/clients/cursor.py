"""Cursor: a transcript with no ids or results, completed by hooks and the editor's database."""

import re
from datetime import datetime
from typing import Any

from backend.transcripts import overlap, tools
from backend.transcripts.base import Parser
from backend.transcripts.collector import Title
from backend.transcripts.model import Action, Kind, Usage
from backend.transcripts.values import (
    Json,
    count,
    first_string,
    integer,
    mapping,
    mappings,
    other_fields,
    sequence,
    string,
    text_of,
    unpacked,
)

_PROMPT_TIME = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+ [AP]M) \(UTC([-+\d:]*)\)")
_TIMESTAMP = re.compile(r"<timestamp>[^<]*</timestamp>")
# With transcripts switched off, these events are the only record of what was said.
_SPOKEN = {
    "beforesubmitprompt": (Kind.USER, "prompt"),
    "afteragentresponse": (Kind.ASSISTANT, "text"),
}
_PERSON = 1  # The type of a bubble that a person typed.


class Cursor(Parser):
    def read(self, record: Json) -> None:
        role, message, key = record.get("role"), record.get("message"), self.key_for()
        if role not in ("user", "assistant"):
            if record.get("type") != "turn_ended":
                self.unknown(record.get("type") or role, record)
            return
        content = message.get("content") if isinstance(message, dict) else message
        content = content or record.get("content")
        for index, block in enumerate(content if isinstance(content, list) else [content]):
            block_key, fields = f"{key}:{index}", mapping(block)
            kind = fields.get("type")
            if kind == "tool_use":
                self._call("transcript", block_key, string(fields.get("name")), fields.get("input"))
            elif kind == "tool_result":
                call_id = next(reversed(self.stream.calls), block_key)
                self._result("transcript", block_key, call_id, fields.get("content"))
            elif kind == "thinking":
                self._say("transcript", block_key, Kind.REASONING, string(fields.get("thinking")))
            elif role == "user":
                self._prompt(block_key, text_of(block))
            else:
                # Cursor leaves this word where it withheld the model's reasoning.
                text = text_of(block)
                if text.endswith("[REDACTED]"):
                    text = text.removesuffix("[REDACTED]").rstrip()
                self._say("transcript", block_key, Kind.ASSISTANT, text)
        if (entry := self.entries.get(f"{key}:0")) and not entry.extra:
            entry.extra = other_fields(record, {"role", "message", "content"})

    def read_hook(self, event: str, payload: Json) -> None:
        super().read_hook(event, payload)
        for root in sequence(payload.get("workspace_roots"))[:1]:
            self.note_folder(root)
        self.note_model(payload.get("model"))
        version = string(payload.get("cursor_version"))
        self.facts.client_version = version or self.facts.client_version
        if event in _SPOKEN and not payload.get("transcript_path"):
            kind, field = _SPOKEN[event]
            self._say("hooks", f"said:{self.key_for()}", kind, string(payload.get(field)))
        elif event in ("posttooluse", "posttoolusefailure"):
            name, arguments = string(payload.get("tool_name")), unpacked(payload.get("tool_input"))
            key = f"result:{self.key_for(payload.get('tool_use_id'))}"
            call_id = self._call_id(name, arguments, key)
            self.expect(call_id, key, name, arguments)
            output = payload.get("tool_output", payload.get("error_message"))
            self._result("hooks", key, call_id, output, failed=event.endswith("failure"))

    def read_row(self, record: Json) -> None:
        name, value = string(record.get("key")), mapping(unpacked(record.get("value")))
        if name.startswith("composerData:"):
            self.note_title(value.get("name"), Title.CLIENT)
            self.note_model(mapping(value.get("modelConfig")).get("modelName"))
            self.note_time(value.get("createdAt"))
            for index, bubble in enumerate(mappings(value.get("conversation"))):
                self._bubble(self.key_for(bubble.get("bubbleId") or f"bubble-{index}"), bubble)
        elif name.startswith("bubbleId:"):
            self._bubble(self.key_for(name.split(":", 2)[-1]), value)
        else:
            super().read_row(record)

    def _bubble(self, key: str, bubble: Json) -> None:
        started = mapping(bubble.get("timingInfo")).get("clientStartTime")
        self.note_time(bubble.get("createdAt") or started)
        self.note_model(mapping(bubble.get("modelInfo")).get("modelName"))
        self._say("store", f"{key}:thinking", Kind.REASONING, text_of(bubble.get("thinking") or ""))
        kind = Kind.USER if bubble.get("type") == _PERSON else Kind.ASSISTANT
        self._say("store", key, kind, string(bubble.get("text")))
        tool = mapping(bubble.get("toolFormerData"))
        if name := string(tool.get("name")):
            arguments = unpacked(tool.get("rawArgs") or tool.get("params"))
            call_id = self._call("store", f"{key}:call", name, arguments)
            failed = tool.get("status") in ("error", "cancelled")
            if (output := tool.get("result") or tool.get("error")) or failed:
                self._result("store", f"{key}:result", call_id, output, failed=failed)
        tokens = mapping(bubble.get("tokenCount"))
        given, made = count(tokens.get("inputTokens")), count(tokens.get("outputTokens"))
        if given or made:
            self.spend(Usage(key, input_tokens=given, output_tokens=made))

    def _prompt(self, key: str, text: str) -> None:
        before, tag, rest = text.partition("<user_query>")
        if not tag:
            self._say("transcript", key, Kind.USER, text)
            return
        self.note_time(_prompt_time(before))
        query, closed, after = rest.rpartition("</user_query>")
        query, after = (query, after) if closed else (rest, "")
        context = _TIMESTAMP.sub("", before + after).strip()
        self.say(f"{key}:context", Kind.CONTEXT, context, "editor")
        self._say("transcript", key, Kind.USER, query.removeprefix("\n").removesuffix("\n"))

    def _say(self, source: str, key: str, kind: Kind, text: str) -> None:
        name = text and overlap.occurrence(self.stream, kind + text, key)
        if name and overlap.is_first_teller(self.state, source, name):
            self.say(key, kind, text)

    def _call_id(self, name: str, arguments: Any, key: str) -> str:
        """The sources name tools and paths differently, but agree on what was done to what."""
        tool, _ = tools.describe(name, arguments, "")
        if tool.action in (Action.READ, Action.EDIT):
            tool.target = tool.target.rpartition("/")[2]
        is_other = tool.action in (Action.MCP, Action.OTHER)
        return overlap.occurrence(
            self.stream, "mcp" if is_other else tool.action + tool.target, key
        )

    def _call(self, source: str, key: str, name: str, arguments: Any) -> str:
        call_id = self._call_id(name, arguments, key)
        self.stream.calls.clear()  # A result in the same source follows its call at once.
        self.stream.cwd = self.stream.cwd or self.facts.cwd
        if overlap.is_first_teller(self.state, source, call_id):
            entry = self.call(key, call_id, name, arguments)
            if call := self.stream.calls.get(call_id):
                entry.files = call.files
        else:
            self.expect(call_id, key, name, arguments)
        return call_id

    def _result(
        self, source: str, key: str, call_id: str, output: Any, failed: bool = False
    ) -> None:
        if overlap.is_first_teller(self.state, source, f"{call_id}:result"):
            fields = mapping(unpacked(output))
            text = first_string(fields, "output", "stdout", "contents", "content")
            text = text + string(fields.get("stderr")) or text_of(output)
            exit_code = integer(fields.get("exitCode", fields.get("exit_code")))
            # A result may never come, so the call has the files.
            self.result(key, call_id, text, failed=failed, exit_code=exit_code).files = []
        self.stream.calls.pop(call_id, None)


def _prompt_time(text: str) -> str | None:
    """Reads `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`."""
    if not (match := _PROMPT_TIME.search(text)):
        return None
    hours, _, minutes = match[3].lstrip("+-").partition(":")
    offset = f"{match[3][:1] or '+'}{hours:0>2}{minutes:0>2}"
    try:
        written = f"{match[1]} {match[2]} {offset}"
        return datetime.strptime(written, "%b %d, %Y, %I:%M %p %z").isoformat()
    except ValueError:
        return None
