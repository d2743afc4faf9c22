"""Gemini CLI: one document, or a log in which a message is written again as it grows."""

import re

from backend.transcripts import diffs
from backend.transcripts.base import Parser
from backend.transcripts.collector import Title
from backend.transcripts.model import Action, Kind, Usage
from backend.transcripts.values import (
    Json,
    count,
    first_string,
    if_unique,
    mapping,
    mappings,
    names,
    other_fields,
    sequence,
    string,
    text_of,
)

# Compression writes the summary, this answer, and the latest messages again, all at once.
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
REWRITE_SECONDS = 0.05
MAX_SUMMARY_CHARS = 200_000
_NOTICES = {"info": "notice", "warning": "notice", "error": "error"}
_FIELDS = names("id timestamp type content thoughts tokens model toolCalls")
_WORKSPACE = re.compile(r"Workspace Directories:\*\*\n +- (.+)|working in the directory: (.+)")
_LEADING_CONTEXT = re.compile(r"(?s)(?:<hook_context>.*?</hook_context>\s*)+")
_SLASH_COMMAND = re.compile(r"/[a-z-]+")
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,9})$", re.MULTILINE)


class GeminiCli(Parser):
    def read(self, record: Json) -> None:
        if "$set" in record:
            self._document(mapping(record["$set"]))
        elif "$rewindTo" in record:
            # What was undone stays: it was said, and its tokens were spent.
            extra = {"to": string(record["$rewindTo"])}
            text = "The conversation was rewound to an earlier message."
            self.add(self.key_for(), Kind.CONTEXT, text, label="rewind", extra=extra)
        elif "messages" in record or ("sessionId" in record and "type" not in record):
            self.note_time(record.get("startTime"))
            self._document(record)
        elif "$patch" not in record:  # Patches only trim what the model is sent from now on.
            self._message(self.key_for(record.get("id")), record)

    def _document(self, document: Json) -> None:
        if not self.agent_id:  # A sub-agent's summary is its answer.
            self.note_title(document.get("summary"), Title.CLIENT)
        for folder in sequence(document.get("directories"))[:1]:
            self.note_folder(folder)
        for index, message in enumerate(mappings(document.get("messages"))):
            self._message(self.key_for(message.get("id") or f"message-{index}"), message)

    def _message(self, key: str, message: Json) -> None:
        kind, notes = string(message.get("type")), self.stream.notes
        self.note_time(message.get("timestamp"))
        content = message.get("content")
        parts = content if isinstance(content, list) else [content]
        texts = [text_of(part) for part in parts if _is_spoken(part)]
        now = self.stream.at.timestamp() if self.stream.at else 0
        self.copied = abs(now - notes.get("rewritten_at", -1)) < REWRITE_SECONDS
        if kind == "user":
            self._prompt(key, texts)
        elif kind == "gemini" and texts == [_ACKNOWLEDGEMENT] and "summary" in notes:
            summary_key, summary = notes.pop("summary")
            self.add(summary_key, Kind.COMPACTION, summary)
            notes["rewritten_at"] = now or -1
        elif kind in ("gemini", "model"):
            self.copied = self.copied and "tokens" not in message
            notes.pop("summary", None)
            self._reply(key, "".join(texts), message)
        elif kind in _NOTICES:
            self.say(key, Kind.CONTEXT, "\n".join(texts), _NOTICES[kind])
        else:
            self.unknown(kind, message, key)
            return
        if entry := self.entries.get(key):
            entry.extra = other_fields(message, _FIELDS)

    def _prompt(self, key: str, texts: list[str]) -> None:
        for index, text in enumerate(texts):
            if text.startswith("<session_context>") and (folder := _WORKSPACE.search(text)):
                self.note_folder(folder[1] or folder[2])
            part_key = f"{key}:{index}" if index else key
            # The start hook's context comes before the first prompt; a prompt's own, after it.
            opening = _LEADING_CONTEXT.match(text)
            before = opening[0] if opening else ""
            self.say(f"{part_key}:start", Kind.CONTEXT, before, "hook_context")
            prompt, tag, injected = text[len(before) :].partition("<hook_context>")
            if _SLASH_COMMAND.fullmatch(prompt):
                self.say(part_key, Kind.CONTEXT, prompt, "command")
            else:
                self.say(part_key, Kind.USER, prompt)
            self.say(f"{part_key}:hook", Kind.CONTEXT, tag + injected, "hook_context")
        if len(texts) == 1 and len(texts[0]) <= MAX_SUMMARY_CHARS:
            self.stream.notes["summary"] = (key, texts[0])

    def _reply(self, key: str, text: str, message: Json) -> None:
        self.note_model(message.get("model"))
        thoughts = "\n\n".join(
            "\n".join(filter(None, (string(t.get("subject")), string(t.get("description")))))
            for t in mappings(message.get("thoughts"))
        )
        entries = self.say(f"{key}:thoughts", Kind.REASONING, thoughts)
        entries += self.say(key, Kind.ASSISTANT, text)
        for index, call in enumerate(mappings(message.get("toolCalls"))):
            call_key = f"{key}:call{index}"
            call_id = self.key_for(call.get("id") or call_key)
            entries.append(self.call(call_key, call_id, string(call.get("name")), call.get("args")))
            self._outcome(call_key, call_id, call)
        if tokens := mapping(message.get("tokens")):
            cached, given = count(tokens.get("cached")), count(tokens.get("input"))
            usage = Usage(key, cache_read_tokens=cached, fingerprint=if_unique(key))
            usage.input_tokens = count(given - cached + count(tokens.get("tool")))
            usage.output_tokens = count(count(tokens.get("output")) + count(tokens.get("thoughts")))
            usage.entry_key = entries[0].key if entries else ""
            self.spend(usage)

    def _outcome(self, key: str, call_id: str, written: Json) -> None:
        call, status = self.stream.calls.get(call_id), written.get("status")
        failed = status in ("error", "cancelled")
        if not call:
            return
        if written.get("result") is None and not failed:
            if status in (None, "success"):
                self.entries[key].files = call.files
            return
        result = written.get("result")
        parts = result if isinstance(result, list) else [result]
        responses = [mapping(mapping(part).get("functionResponse")) for part in parts]
        texts = []
        for part, response in zip(parts, responses, strict=True):
            body = mapping(response.get("response"))
            failed = failed or bool(body.get("error"))
            texts.append(text_of(body.get("output", body.get("error", body or part))))
        text = "\n".join(texts)
        exit_code = None
        if call.tool.action is Action.SHELL and not failed:
            codes = _EXIT_CODE.findall(text[-400:])
            exit_code = int(codes[-1]) if codes else 0
        display, files = mapping(written.get("resultDisplay")), []
        if call.files and (diff := first_string(display, "fileDiff")) and not failed:
            files = [diffs.edited(call.files[0].path, diff)]
            if not display.get("originalContent") and call.files[0].how == "create":
                files[0].how = "create"
        self.result(f"{key}:result", call_id, text, files, failed=failed, exit_code=exit_code)


def _is_spoken(part: object) -> bool:
    """Thoughts, calls and results are also in fields of their own."""
    fields = mapping(part)
    return not (fields.get("thought") or "functionCall" in fields or "functionResponse" in fields)
