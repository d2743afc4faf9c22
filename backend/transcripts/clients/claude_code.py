"""Claude Code: one row for each block of a message, among many rows of bookkeeping."""

import re

from backend.transcripts import diffs, recall
from backend.transcripts.base import Parser
from backend.transcripts.collector import Title
from backend.transcripts.decoding import decode
from backend.transcripts.model import Action, Entry, FileTouch, Kind, Usage
from backend.transcripts.prompts import machine_label
from backend.transcripts.state import remember
from backend.transcripts.values import (
    Json,
    count,
    first_string,
    if_unique,
    integer,
    mapping,
    names,
    other_fields,
    string,
    text_of,
)

# Rows of parallel replies interleave, but never this many.
MAX_OPEN_REPLIES = 8
MAX_WAITING_TITLES = 32
_NOISE = names("""progress file-history-snapshot queue-operation last-prompt call-started mode
    tools-used cost-state atis-latch permission-mode bridge-session agent-color agent-setting""")
_SYSTEM_NOISE = names("stop_hook_summary turn_duration bridge_status")
_ATTACHMENT_NOISE = names("""agent_listing_delta auto_mode auto_mode_exit command_permissions date
    compact_file_reference date_change deferred_tools_delta environment mcp_instructions_delta model
    plan_mode plan_mode_exit prompt_snapshot remote_session_change session_context skill_listing
    silent_turn_reminder task_reminder todo_reminder ultra_effort_enter hook_system_message""")
_TITLES = {
    "summary": ("summary", Title.CLIENT),
    "ai-title": ("aiTitle", Title.CLIENT),
    "agent-name": ("agentName", Title.CLIENT),
    "custom-title": ("customTitle", Title.PERSON),
}
_ROW_FIELDS = names("""type uuid timestamp sessionId cwd gitBranch version isSidechain message
    userType entrypoint slug agentId toolUseResult isMeta isCompactSummary requestId subtype content
    attachment rendered sourceToolAssistantUUID promptId""")
_MESSAGE_FIELDS = names("id type role model content usage")
_BLOCK_FIELDS = names(
    "type text thinking signature id name input tool_use_id content is_error source"
)
# These repeat the call, the result's text or the whole file.
_REPEATED_DETAILS = names("""stdout stderr file content filePath oldString newString originalFile
    originalFileContents structuredPatch edits prompt result results filenames oldTodos newTodos
    plan type""")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b")
_COMMAND_PART = re.compile(r"<command-(name|args)>([^<]*)")


class ClaudeCode(Parser):
    def read(self, record: Json) -> None:
        kind = string(record.get("type"))
        if kind in _NOISE or kind.startswith("api-request"):
            return
        if kind in _TITLES:
            self._title(kind, record)
            return
        self._note_envelope(record)
        key = self.key_for(record.get("uuid"))
        if titles := self.stream.notes.get("titles"):
            self.note_title(titles.pop(key, ""), Title.CLIENT)
        entries: list[Entry] = []
        if kind in ("user", "assistant"):
            entries = self._message(key, record)
        elif kind == "system":
            entries = self._system(key, record)
        elif kind == "attachment":
            entries = self._attachment(key, record)
        elif kind == "pr-link":
            url = string(record.get("prUrl"))
            self.say(self.key_for(url), Kind.CONTEXT, url, "pull_request")
        else:
            self.unknown(kind, record, key)
        if entries:
            entries[0].extra.update(other_fields(record, _ROW_FIELDS))
        if if_unique(key):
            for entry in entries:
                entry.fingerprint = entry.key

    def read_side(self, name: str, raw: bytes) -> None:
        if not name.endswith(".meta.json"):
            super().read_side(name, raw)
            return
        for meta in decode(raw)[0]:
            self.facts.spawned_by = string(meta.get("toolUseId"))
            self.facts.extra["agent_type"] = string(meta.get("agentType"))
            self.note_title(meta.get("description"), Title.CLIENT)

    def _title(self, kind: str, record: Json) -> None:
        field, source = _TITLES[kind]
        title, leaf = string(record.get(field)), if_unique(string(record.get("leafUuid")))
        if leaf and "session" not in self.stream.notes:
            # Older versions began a file with other sessions' titles: wait for the row it names.
            remember(self.stream.notes.setdefault("titles", {}), leaf, title, MAX_WAITING_TITLES)
        else:
            self.note_title(title, source)

    def _note_envelope(self, record: Json) -> None:
        facts = self.facts
        self.note_time(record.get("timestamp"))
        self.note_folder(record.get("cwd"))
        facts.branch = string(record.get("gitBranch")) or facts.branch
        facts.client_version = string(record.get("version")) or facts.client_version
        if record.get("isSidechain") is True and not self.agent_id:
            self.agent = string(record.get("agentId")) or "sidechain"
        if session := string(record.get("sessionId")):
            # Older versions resumed into a new file, which began with the old session's rows.
            previous = self.stream.notes.get("session", session)
            self.stream.notes["session"] = session
            if previous != session == self.source_id:
                facts.forked_from = previous
            original = string(record.get("requestSessionId"))
            original = original or string(mapping(record.get("forkedFrom")).get("sessionId"))
            if original and original != session:
                self.copied, facts.forked_from = True, original

    def _message(self, key: str, record: Json) -> list[Entry]:
        message = record.get("message")
        if isinstance(message, str):
            message = {"content": message}
        if not isinstance(message, dict) or "content" not in message:
            self.unknown(record["type"], record, key)
            return []
        content = message["content"]
        blocks = content if isinstance(content, list) else [content]
        if record.get("isCompactSummary"):
            return [self._summary(key, text_of(content))]
        is_reply = record["type"] == "assistant"
        is_synthetic = message.get("model") == "<synthetic>"
        if is_reply and not is_synthetic:
            self.note_model(message.get("model"))
        entries = []
        for index, block in enumerate(blocks):
            block_key = f"{key}:{index}"
            fields = mapping(block)
            kind = string(fields.get("type"))
            if kind.endswith("tool_use"):
                call_id, name = self.key_for(fields.get("id")), string(fields.get("name"))
                added = [self.call(block_key, call_id, name, fields.get("input"))]
            elif kind.endswith("tool_result"):
                added = self._result(block_key, fields, record, only_block=len(blocks) == 1)
            elif kind in ("thinking", "redacted_thinking"):
                added = self.say(block_key, Kind.REASONING, string(fields.get("thinking")))
            elif fields and kind not in ("text", "image", "document"):
                self.unknown(f"block/{kind}", fields, block_key)
                continue
            elif is_synthetic:
                label = "error" if record.get("isApiErrorMessage") else "notice"
                added = self.say(block_key, Kind.CONTEXT, text_of(block), label)
            elif is_reply:
                added = self.say(block_key, Kind.ASSISTANT, text_of(block))
            else:
                added = self._prompt(block_key, text_of(block), record)
            if added:
                added[0].extra.update(other_fields(fields, _BLOCK_FIELDS))
            entries += added
        if entries:
            others = other_fields(message, _MESSAGE_FIELDS)
            entries[0].extra.update({k: v for k, v in others.items() if v is not None})
        if is_reply and not is_synthetic:
            self._usage(key, message, entries)
        return entries

    def _prompt(self, key: str, text: str, record: Json) -> list[Entry]:
        label = machine_label(text)
        if label == "command":
            parts = dict(_COMMAND_PART.findall(text))
            name, request = parts.get("name", ""), parts.get("args", "").strip()
            source = Title.REQUEST if " " in request else Title.COMMAND
            self.note_title(f"{name} {request}", source)
        if record.get("isMeta"):
            return self.say(key, Kind.CONTEXT, text, label or "instructions")
        if mapping(record.get("origin")).get("kind") not in (None, "human", "user"):
            return self.say(key, Kind.CONTEXT, text, "notification")
        if text == "[image]":
            return self.say(key, Kind.CONTEXT, text, "attachment")
        return self.say(key, Kind.USER, text)

    def _summary(self, key: str, text: str) -> Entry:
        """A boundary and the summary that follows it are one entry."""
        key, extra = self.stream.notes.pop("boundary", (f"{key}:0", {}))
        return self.add(key, Kind.COMPACTION, text, extra=dict(extra))

    def _result(self, key: str, block: Json, record: Json, only_block: bool) -> list[Entry]:
        call_id, text = self.key_for(block.get("tool_use_id")), text_of(block.get("content"))
        details = mapping(record.get("toolUseResult")) if only_block else {}
        failed = block.get("is_error") is True
        call = self.stream.calls.get(call_id)
        exit_code = None
        if failed and (match := _EXIT_CODE.match(text)):
            exit_code = int(match[1])
        elif call and call.tool.name == "Bash" and not failed:
            unfinished = details.get("backgroundTaskId") or details.get("interrupted")
            exit_code = None if unfinished or details.get("returnCodeInterpretation") else 0
        is_file_tool = not call or call.tool.action in (Action.READ, Action.EDIT)
        fields: Json = {
            "files": self._files(details) if is_file_tool and not failed else [],
            "failed": failed,
            "exit_code": exit_code,
        }
        if call and call.recalled:
            details = {}  # They may hold the same text in another form.
        if kept := {k: v for k, v in details.items() if v and k not in _REPEATED_DETAILS}:
            fields["extra"] = {"toolUseResult": kept}
        return [self.result(key, call_id, text, **fields)]

    def _files(self, details: Json) -> list[FileTouch]:
        """The client's own account has true line numbers, which the call's arguments lack."""
        read = mapping(details.get("file"))
        path = diffs.resolve(first_string(read or details, "filePath"), self.stream.cwd)
        if not path:
            return []
        if lines := count(read.get("numLines")):
            start = count(read.get("startLine")) or 1
            return [FileTouch(path, "read", start, integer(start + lines - 1))]
        diff = diffs.from_structured(details.get("structuredPatch"))
        is_edit = diff or details.get("type") == "update"
        return [diffs.edited(path, diff)] if is_edit else []

    def _usage(self, key: str, message: Json, entries: list[Entry]) -> None:
        if not (tokens := mapping(message.get("usage"))):
            return
        reply_id = self.key_for(message.get("id") or key)
        replies = self.stream.notes.setdefault("replies", {})
        first_row, first_entry = replies.get(reply_id, (key, ""))
        first_entry = first_entry or (entries[0].key if entries else "")
        remember(replies, reply_id, (first_row, first_entry), MAX_OPEN_REPLIES)
        by_lifetime = mapping(tokens.get("cache_creation"))
        self.spend(
            Usage(
                reply_id,
                input_tokens=count(tokens.get("input_tokens")),
                output_tokens=count(tokens.get("output_tokens")),
                cache_read_tokens=count(tokens.get("cache_read_input_tokens")),
                cache_write_tokens=count(tokens.get("cache_creation_input_tokens")),
                cache_write_hour_tokens=count(by_lifetime.get("ephemeral_1h_input_tokens")),
                entry_key=first_entry,
                # Gateways reuse message ids between sessions, so the row's id stands in.
                fingerprint=if_unique(first_row),
            )
        )

    def _system(self, key: str, record: Json) -> list[Entry]:
        subtype, text = string(record.get("subtype")), text_of(record.get("content"))
        if subtype == "compact_boundary":
            self.stream.notes["boundary"] = (key, other_fields(record, _ROW_FIELDS))
            return [self.add(key, Kind.COMPACTION)]
        if subtype == "api_error":
            return self.say(key, Kind.CONTEXT, text or text_of(record.get("error")), "error")
        if subtype in _SYSTEM_NOISE:
            return []
        if not text:
            self.unknown(f"system/{subtype}", record, key)
        return self.say(key, Kind.CONTEXT, text, machine_label(text) or "notice")

    def _attachment(self, key: str, record: Json) -> list[Entry]:
        attachment = mapping(record.get("attachment"))
        kind = string(attachment.get("type"))
        if kind in _ATTACHMENT_NOISE:
            return []
        if kind == "queued_command":
            return self._prompt(key, text_of(attachment.get("prompt")), attachment)
        if kind in ("hook_additional_context", "hook_success"):
            return self.say(key, Kind.CONTEXT, text_of(attachment.get("content")), "hook_context")
        if kind.startswith("hook_"):
            text = text_of(attachment.get("stderr") or attachment.get("blockingError"))
            return self.say(key, Kind.CONTEXT, text, "notice")
        if kind in ("file", "edited_text_file"):
            file = mapping(mapping(attachment.get("content")).get("file"))
            text = string(attachment.get("snippet") or file.get("content"))
            path = string(attachment.get("filename"))
            entry = self.add(key, Kind.CONTEXT, text, label="attachment", extra={"path": path})
            entry.recalled |= recall.is_artifact(path)
            return [entry]
        if kind in ("diagnostics", "goal_status"):
            return self.say(key, Kind.CONTEXT, text_of(attachment), "notice")
        self.unknown(f"attachment/{kind}", record, key)
        return []
