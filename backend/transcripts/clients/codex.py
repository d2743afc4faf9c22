"""Codex: `response_item` rows are what the model saw, and `event_msg` rows what happened."""

import re
import zlib

from backend.transcripts.clients.codex_tools import ITEM_FIELDS, CodexTools
from backend.transcripts.collector import Title
from backend.transcripts.model import Kind, Usage
from backend.transcripts.prompts import machine_label
from backend.transcripts.recall import FENCE_START
from backend.transcripts.values import (
    Json,
    count,
    first_string,
    integer,
    mapping,
    names,
    other_fields,
    sequence,
    string,
    text_of,
)

_NOISE = names("world_state inter_agent_communication_metadata ghost_snapshot additional_tools")
# Progress reports, and events that a response item repeats.
_EVENT_NOISE = names("""task_complete turn_complete context_compacted agent_reasoning turn_aborted
    agent_reasoning_raw_content agent_reasoning_section_break web_search_end view_image_tool_call
    image_generation_end dynamic_tool_call_request dynamic_tool_call_response guardian_assessment
    sub_agent_activity entered_review_mode exited_review_mode undo_completed item_started turn_diff
    thread_goal_updated Reasoning SubAgentActivity CollabAgentToolCall ContextCompaction WebSearch
    ImageView""")
_PROGRESS = re.compile(r"^collab_|_(?:started|begin|delta)$")
_TOOL_ENDS = {
    "exec_command_end": "command",
    "CommandExecution": "command",
    "patch_apply_end": "patch",
    "FileChange": "patch",
    "mcp_tool_call_end": "mcp",
    "McpToolCall": "mcp",
}
_ECHOES = {
    "user_message": Kind.USER,
    "UserMessage": Kind.USER,
    "agent_message": Kind.ASSISTANT,
    "AgentMessage": Kind.ASSISTANT,
}
_ROW_FIELDS = names("timestamp ordinal type payload")
_META_KEPT = ("originator", "model_provider", "agent_nickname", "agent_role", "agent_path")
_VENDOR_PROMPT = re.compile(r"\s*<(?:\w+[_ ]instructions|collaboration_mode|app-context|\w+_spec)>")
_IMAGE_TAG = re.compile(r"<image[^<>]*>|</image>")
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class Codex(CodexTools):
    def read(self, record: Json) -> None:
        kind, notes = string(record.get("type")), self.stream.notes
        self.note_time(record.get("timestamp") or record.get("created_at"))
        payload = record.get("payload")
        if not isinstance(payload, dict):
            self._bare(kind, record)
            return
        if kind == "turn_context" or payload.get("type") in ("task_started", "turn_started"):
            self._begin_turn(payload)
        ordinal = integer(record.get("ordinal"))
        if "own_from" in notes and ordinal is not None:
            self.copied = ordinal < notes["own_from"]
        else:
            self.copied = notes.get("copying", False)
        if kind == "response_item":
            self._item(payload, record)
        elif kind == "event_msg":
            self._event(payload, record)
        elif kind == "session_meta":
            self._meta(payload)
        elif kind == "token_usage_record":
            notes["usage_recorded"] = True
            self.note_model(payload.get("model"))
            key = self.key_for(payload.get("response_id"))
            self._spend(key, mapping(payload.get("usage")), fingerprint="")
        elif kind == "compacted":
            self.add(self.key_for(), Kind.COMPACTION, string(payload.get("message")))
        elif kind != "turn_context" and kind not in _NOISE:
            self.unknown(kind, record)

    def _bare(self, kind: str, record: Json) -> None:
        """The first rollouts had no envelope: a header, then the items themselves."""
        if not kind and "id" in record and "role" not in record:
            self._meta(record)
        elif record.get("record_type") != "state":
            self.note_model(record.get("model"))
            self._item(record, record)

    def _meta(self, meta: Json) -> None:
        facts, notes, thread = self.facts, self.stream.notes, string(meta.get("id"))
        notes["lineage"] = thread  # A fork repeats its ancestors' headers, the oldest last.
        if notes.setdefault("thread", thread) != thread:
            notes["has_copies"] = True
            return
        git, base = mapping(meta.get("git")), mapping(meta.get("history_base"))
        self.note_folder(meta.get("cwd"))
        facts.branch = string(git.get("branch")) or facts.branch
        facts.remote = re.sub(r"(?<=://)[^/]*@", "", string(git.get("repository_url")))
        facts.client_version = string(meta.get("cli_version"))
        facts.extra.update({name: meta[name] for name in _META_KEPT if string(meta.get(name))})
        if not self.agent_id:
            facts.forked_from = string(base.get("thread_id") or meta.get("forked_from_id"))
            facts.inherits_before = integer(base.get("end_ordinal_exclusive"))
        if own_from := count(meta.get("subagent_history_start_ordinal")):
            notes["own_from"] = own_from

    def _begin_turn(self, turn: Json) -> None:
        notes, turn_id = self.stream.notes, string(turn.get("turn_id"))
        self.note_folder(turn.get("cwd"))
        self.note_model(turn.get("model"))
        self._note_window(turn)
        notes["usage_recorded"] = False
        # Copies are stamped with the time of copying, but these ids begin with their own time.
        if notes.get("has_copies") and all(map(_TIME_ORDERED_ID.match, (turn_id, notes["thread"]))):
            notes["copying"] = turn_id[:13] < notes["thread"][:13]

    def _note_window(self, fields: Json) -> None:
        if window := count(fields.get("model_context_window")):
            self.facts.context_window = window

    def _item(self, item: Json, record: Json) -> None:
        kind = string(item.get("type"))
        native_id = item.get("call_id") or item.get("id")
        key = f"{self.key_for(native_id)}-{self.checksum()}" if native_id else self.key_for()
        if kind == "message" or (not kind and "role" in item):
            self._message(key, item)
        elif kind == "reasoning":
            parts = sequence(item.get("summary")) + sequence(item.get("content"))
            self.say(key, Kind.REASONING, text_of(parts))
        elif kind == "agent_message":
            text = text_of(item.get("content"))
            if self.agent_id and text.startswith("Message Type: NEW_TASK"):
                self.note_title(text.partition("Payload:\n")[2], Title.REQUEST)
                self.say(key, Kind.USER, text)
            else:
                self.say(key, Kind.CONTEXT, text, "notification")
        elif kind.endswith("_call"):
            self.tool_call(key, item)
        elif kind.endswith(("_output", "_result")):
            self.tool_output(key, item)
        elif kind in ("compaction", "compaction_summary"):
            self.add(key, Kind.COMPACTION)
        elif kind not in _NOISE:
            self.unknown(kind, record, key)
        if entry := self.entries.get(key):
            if entry.kind is not Kind.UNKNOWN and record is not item:
                entry.extra.update(other_fields(record, _ROW_FIELDS))
            if entry.kind in (Kind.ASSISTANT, Kind.REASONING, Kind.TOOL_CALL):
                self.stream.notes.setdefault("reply", key)

    def _message(self, key: str, item: Json) -> None:
        role, content = item.get("role"), item.get("content", item.get("message"))
        texts = [text_of(part) for part in (content if isinstance(content, list) else [content])]
        metadata = mapping(item.get("internal_chat_message_metadata_passthrough"))
        sources = [string(source) for source in sequence(metadata.get("content_item_kinds"))]
        spoken = []
        for index, text in enumerate(texts):
            source = sources[index] if len(sources) == len(texts) else ""
            label = "" if role == "assistant" else _label(role == "user", source, text)
            if label:
                self.say(f"{key}:{index}", Kind.CONTEXT, text, label)
            elif label is not None and not _IMAGE_TAG.fullmatch(text):
                spoken.append(text)
        kind, text = Kind.ASSISTANT if role == "assistant" else Kind.USER, "\n".join(spoken)
        if entries := self.say(key, kind, text):
            entries[0].extra.update(other_fields(item, ITEM_FIELDS | {"message"}))
            checksum, keys = self.stream.notes.get(f"echo_{kind}") or (None, [])
            for echo in keys if checksum == _checksum(text) else []:
                self.retract(echo)
            self.stream.notes[f"echo_{kind}"] = None

    def _echo(self, kind: Kind, event: Json) -> None:
        """An event repeats a message, so it stands in only while the file has had no items."""
        name = f"echo_{kind}"
        if self.stream.notes.get(name, True):
            text = text_of(event.get("message", event.get("content")))
            keys = [entry.key for entry in self.say(self.key_for(), kind, text)]
            self.stream.notes[name] = (_checksum(text), keys)

    def _event(self, event: Json, record: Json) -> None:
        if event.get("type") == "item_completed":
            event = mapping(event.get("item"))
        kind = string(event.get("type"))
        if kind == "token_count":
            self._token_count(mapping(event.get("info")))
        elif kind in _TOOL_ENDS:
            self.tool_end(_TOOL_ENDS[kind], event)
        elif kind in _ECHOES:
            self._echo(_ECHOES[kind], event)
        elif kind == "thread_name_updated":
            self.note_title(event.get("thread_name"), Title.CLIENT)
        elif kind == "thread_settings_applied":
            self.note_model(mapping(event.get("thread_settings")).get("model"))
        elif kind in ("error", "Plan"):
            text = first_string(event, "message", "text")
            self.say(self.key_for(), Kind.CONTEXT, text, kind.lower())
        elif kind not in _EVENT_NOISE and not _PROGRESS.search(kind):
            self.unknown(f"event/{kind}", record)

    def _token_count(self, info: Json) -> None:
        """Totals are cumulative, and are sent again unchanged when a rate limit refreshes."""
        notes = self.stream.notes
        self._note_window(info)
        last = mapping(info.get("last_token_usage"))
        total = {k: v for k, v in mapping(info.get("total_token_usage")).items() if type(v) is int}
        previous = notes.get("total", {})
        if total == previous and (total or not last):
            return
        notes["total"] = total
        if notes.get("usage_recorded"):
            return
        last = last or {name: value - previous.get(name, 0) for name, value in total.items()}
        # A fork's copy has a new time but the same running totals, whatever its ids are like.
        lineage = notes.get("lineage", "")
        is_own = notes.get("copying") is False
        running = f"{total.get('input_tokens')}/{total.get('output_tokens')}"
        unique = total and lineage and not is_own
        self._spend(self.key_for(), last, f"{lineage}/{running}" if unique else "")

    def _spend(self, key: str, tokens: Json, fingerprint: str) -> None:
        read = count(tokens.get("cached_input_tokens"))
        written = count(tokens.get("cache_write_input_tokens"))
        total, output = count(tokens.get("input_tokens")), count(tokens.get("output_tokens"))
        if total or output:
            usage = Usage(key, input_tokens=max(total - read - written, 0), output_tokens=output)
            usage.cache_read_tokens, usage.cache_write_tokens = read, written
            usage.entry_key, usage.fingerprint = self.stream.notes.pop("reply", ""), fingerprint
            self.spend(usage)


def _label(from_user: bool, source: str, text: str) -> str | None:
    """Empty for a person's own words, and None for the vendor's prompt."""
    if source.startswith("hooks.") or (not from_user and FENCE_START in text):
        return "hook_context"
    if from_user:
        typed = source in ("", "unknown") or source.startswith("user.")
        label = machine_label(text)
        return label or ("" if typed else "instructions")
    if source.endswith("instructions") or _VENDOR_PROMPT.match(text):
        return None
    return machine_label(text) or "instructions"


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))
