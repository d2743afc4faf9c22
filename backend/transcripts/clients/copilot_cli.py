"""Copilot CLI: a log of events, with sub-agents' events among them."""

import re

from backend.transcripts import diffs
from backend.transcripts.base import Parser
from backend.transcripts.collector import Title
from backend.transcripts.model import Action, Entry, Kind, Usage
from backend.transcripts.state import remember
from backend.transcripts.values import (
    Json,
    count,
    first_string,
    integer,
    mapping,
    mappings,
    names,
    other_fields,
    string,
    text_of,
    unpacked,
)

MAX_RECENT_CALLS = 64
MAX_MODELS = 32
_NOISE = names("""system.message assistant.turn_start assistant.turn_end session.compaction_start
    session.auto_mode_resolved session.permissions_changed session.usage_checkpoint
    session.mode_changed session.plan_changed""")
_NOTICES = {
    "session.error": "error",
    "session.info": "notice",
    "session.warning": "notice",
    "session.truncation": "notice",
    "system.notification": "notification",
    "skill.invoked": "instructions",
    "abort": "interrupt",
}
_FIELDS = names("""content transformedContent toolRequests reasoningText reasoningOpaque model
    encryptedContent outputTokens messageId interactionId turnId toolCallId success result error
    toolTelemetry shellExecution fileEdits parentToolCallId""")
_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_EXIT_CODE = re.compile(r"(?:exited|completed) with exit code (-?\d{1,9})>\s*$")
_UNREPORTED = "total:since-shutdown"


class CopilotCli(Parser):
    def read(self, record: Json) -> None:
        kind, data = string(record.get("type")), mapping(record.get("data"))
        if kind in _NOISE or kind.startswith(("model.", "permission.", "subagent.", "hook.s")):
            return
        self.note_time(record.get("timestamp"))
        self.agent = string(record.get("agentId")) or string(data.get("parentToolCallId"))
        key = self.key_for(record.get("id"))
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._start(data)
        elif kind == "session.model_change":
            self.note_model(data.get("newModel"))
        elif kind == "session.title_changed":
            self.note_title(data.get("title"), Title.CLIENT)
        elif kind == "user.message":
            self.message(key, Kind.USER, text_of(data.get("content")))
        elif kind == "assistant.message":
            self._reply(key, data)
        elif kind == "assistant.reasoning":
            self.say(key, Kind.REASONING, string(data.get("content")))
        elif kind in ("tool.execution_start", "tool.user_requested"):
            self._request(data, string(data.get("toolName")))
        elif kind == "tool.execution_complete":
            self.complete(key, data)
        elif kind == "hook.end":
            context = string(mapping(data.get("output")).get("additionalContext"))
            self.say(key, Kind.CONTEXT, context, "hook_context")
        elif kind == "session.usage_record":
            self._usage_record(key, mapping(data.get("usage")))
        elif kind == "session.shutdown":
            self._shutdown(mapping(data.get("modelMetrics")))
        elif kind == "session.compaction_complete":
            if data.get("success") is not False:
                self.add(key, Kind.COMPACTION, string(data.get("summaryContent")))
        elif kind in _NOTICES:
            text = first_string(data, "message", "content", "reason")
            self.say(key, Kind.CONTEXT, text, _NOTICES[kind])
        else:
            self.unknown(kind, record, key)
        if (entry := self.entries.get(key)) and entry.kind in (Kind.USER, Kind.ASSISTANT):
            entry.extra = other_fields(data, _FIELDS)

    def message(self, key: str, kind: Kind, text: str) -> list[Entry]:
        return self.say(key, kind, text)

    def complete(self, key: str, data: Json) -> None:
        call_id, outcome = self.key_for(data.get("toolCallId")), data.get("result")
        error = data.get("error")
        text = text_of(outcome.get("content") if isinstance(outcome, dict) else outcome)
        text = text or text_of(mapping(error).get("message", error))
        exit_code = integer(mapping(data.get("shellExecution")).get("exitCode"))
        call, files = self.stream.calls.get(call_id), []
        action = call.tool.action if call else None
        if exit_code is None and action is Action.SHELL:
            match = _EXIT_CODE.search(text[-80:])
            exit_code = int(match[1]) if match else None
        diff = string(mapping(outcome).get("detailedContent"))
        if call and "\n@@ " in diff and [touch.how for touch in call.files] == ["edit"]:
            files = [diffs.edited(call.files[0].path, diff)]
        failed, extra = data.get("success") is False, other_fields(data, _FIELDS)
        self.result(key, call_id, text, files, failed=failed, exit_code=exit_code, extra=extra)

    def _start(self, data: Json) -> None:
        facts, context = self.facts, mapping(data.get("context")) or data
        self.note_folder(context.get("cwd"))
        self.note_model(data.get("selectedModel"))
        root = diffs.resolve(string(context.get("gitRoot")))
        facts.repository_root = facts.repository_root or root
        facts.branch = string(context.get("branch")) or facts.branch
        facts.client_version = string(data.get("copilotVersion")) or facts.client_version

    def _reply(self, key: str, data: Json) -> None:
        self.note_model(data.get("model"))
        self.say(f"{key}:reasoning", Kind.REASONING, string(data.get("reasoningText")))
        self.message(key, Kind.ASSISTANT, text_of(data.get("content")))
        for request in mappings(data.get("toolRequests")):
            self._request(request, string(request.get("name")))
        notes = self.stream.notes
        # Older versions give input only at shutdown, which a crash never reaches.
        if (output := count(data.get("outputTokens"))) and not notes.get("recorded"):
            notes["unreported"] = notes.get("unreported", 0) + output
            self.spend(Usage(_UNREPORTED, output_tokens=count(notes["unreported"]), total=True))

    def _request(self, data: Json, name: str) -> None:
        """A call is in the reply that asked for it, and again when it starts."""
        call_id = self.key_for(data.get("toolCallId"))
        if call_id in self.stream.calls:
            return
        repeats = self.stream.notes.setdefault("call_ids", {})
        remember(repeats, call_id, repeats.get(call_id, -1) + 1, MAX_RECENT_CALLS)
        key = f"call:{call_id}" + (f":{repeats[call_id]}" if repeats[call_id] else "")
        self.requested(self.call(key, call_id, name, unpacked(data.get("arguments"))))

    def requested(self, entry: Entry) -> None:
        if entry.tool and entry.tool.action is Action.OTHER and "-" in entry.tool.name:
            entry.tool.action = Action.MCP  # Named SERVER-TOOL.

    def _usage_record(self, key: str, tokens: Json) -> None:
        model, counts = string(tokens.get("model")), [count(tokens.get(n)) for n in _TOKENS]
        recorded = self.stream.notes.setdefault("recorded", {})
        remember(recorded, model, _sum(recorded.get(model), counts), MAX_MODELS)
        self._forget_unreported()
        self._spend(key, model, counts, total=False)

    def _shutdown(self, metrics: Json) -> None:
        """Adds whatever the totals hold beyond the calls that were recorded one by one."""
        self.state.ended_at = self.stream.at
        runs = self.stream.notes.setdefault("runs", {})
        for model, metric in metrics.items():
            counts = [count(mapping(mapping(metric).get("usage")).get(n)) for n in _TOKENS]
            finished, latest = runs.get(model, (None, counts))
            if counts[0] < latest[0]:  # This version starts from zero when it resumes.
                finished = _sum(finished, latest)
            remember(runs, model, (finished, counts), MAX_MODELS)
            recorded = self.stream.notes.get("recorded", {}).get(model, [0] * len(_TOKENS))
            rest = [count(a - b) for a, b in zip(_sum(finished, counts), recorded, strict=True)]
            self._forget_unreported()
            if any(rest):
                self._spend(f"total:{model}", model, rest, total=True)

    def _forget_unreported(self) -> None:
        if self.stream.notes.pop("unreported", 0):
            self.usage.pop(_UNREPORTED, None)
            self.retracted_usage[_UNREPORTED] = None

    def _spend(self, key: str, model: str, counts: list[int], total: bool) -> None:
        everything, output, read, written = counts
        fresh = max(everything - read - written, 0)
        self.spend(Usage(key, model, None, fresh, output, read, written, total=total))


def _sum(earlier: list[int] | None, counts: list[int]) -> list[int]:
    return [a + b for a, b in zip(earlier, counts, strict=True)] if earlier else counts
