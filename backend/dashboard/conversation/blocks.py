"""Turns messages into what the page shows: a message, or a tool call with its result."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.utils.html import format_html
from django.utils.safestring import SafeString

from backend.archive.models import Message, Session
from backend.archive.projects import relative_path, root_of
from backend.common.text import one_line, storable
from backend.dashboard.conversation.code import Highlighter, count_changes
from backend.dashboard.conversation.markdown import render_markdown
from backend.dashboard.conversation.reader import Reader
from backend.transcripts.model import Action, Entry, FileTouch, Kind, Tool
from backend.transcripts.recall import INJECTED

# What shows before "Show all", and after it. Anything longer opens as plain text.
PROSE_CHARS = 8_000
FOLDED_CHARS = 2_400
WHOLE_CHARS = 200_000
FOLDED_FILES, WHOLE_FILES = 6, 200
LINE_CHARS = 160
SUBAGENTS_MAX = 1000
SPOKEN = (Kind.USER, Kind.ASSISTANT)

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_ICONS = {"ask": "sessions", "mcp": "tool", "other": "tool"}
_LABELS = {"hook_context": "Added by a hook", "side_file": "Saved output", "": "Context"}


@dataclass
class Part:
    html: SafeString
    label: str = ""


@dataclass
class Block:
    id: str
    position: int
    last_position: int  # Its result's, if it has one.
    kind: str
    link: str
    at: datetime | None
    is_nested: bool
    is_target: bool = False
    is_copied: bool = False
    continues: bool = False  # The assistant has already spoken in this turn.
    result_id: str = ""
    icon: str = ""
    name: str = ""
    line: str = ""
    failure: str = ""
    is_memory: bool = False
    added: int = 0
    removed: int = 0
    parts: list[Part] = field(default_factory=list)
    more_url: str = ""
    raw_url: str = ""
    subagent_title: str = ""
    subagent_url: str = ""


class Builder:
    def __init__(self, reader: Reader, session: Session, target: str = "") -> None:
        self.reader, self.session, self.target = reader, session, target
        self.root = root_of(session)
        self.highlighters: dict[str, Highlighter] = defaultdict(Highlighter)

    def blocks(self, messages: list[Message]) -> list[Block]:
        shown = [(each, each.shown_to(self.reader.viewer, self.session)) for each in messages]
        calls = {entry.call_id for _, entry in shown if entry.kind is Kind.TOOL_CALL} - {""}
        results: dict[str, tuple[Message, Entry]] = {}
        for message, entry in shown:
            if entry.kind is Kind.TOOL_RESULT and entry.call_id in calls:
                results.setdefault(entry.call_id, (message, entry))
        paired = {message.id for message, _ in results.values()}
        blocks, speaker = [], None
        for message, entry in shown:
            if message.id in paired or (entry.kind is Kind.REASONING and not entry.text):
                continue
            if entry.label == INJECTED:  # It has a panel of its own.
                continue
            block = self._start(message, entry)
            if entry.kind is Kind.TOOL_CALL:
                answer, result = results.pop(entry.call_id, (None, None))
                if answer:
                    block.result_id = answer.public_id
                    block.last_position = max(block.position, answer.position)
                    block.is_target |= block.result_id == self.target
                self._fill_tool(block, entry, result)
            elif entry.kind is Kind.TOOL_RESULT:
                self._fill_tool(block, None, entry)
            else:
                self._fill_text(block, entry)
            if entry.kind in SPOKEN:
                block.continues, speaker = entry.kind is speaker is Kind.ASSISTANT, entry.kind
            blocks.append(block)
        return blocks

    def _start(self, message: Message, entry: Entry) -> Block:
        public_id = message.public_id
        link = self.reader.message_url(self.session, public_id)
        is_nested = bool(entry.agent) and not self.session.is_subagent
        position = message.position
        block = Block(public_id, position, position, entry.kind, link, message.at, is_nested)
        block.is_target, block.is_copied = public_id == self.target, entry.copied
        return block

    def _cut(self, block: Block, text: str, limit: int = FOLDED_CHARS, source: str = "") -> str:
        limit = WHOLE_CHARS if block.is_target else limit
        if len(text) > limit:
            text = text[: max(text.rfind("\n", 0, limit), limit // 2)] + "\n …"
            self._offer_rest(block, source)
        return storable(_TERMINAL_CODES.sub("", text))

    def _offer_rest(self, block: Block, source: str) -> None:
        if block.is_target:
            block.raw_url = self.reader.url(self.session, raw=source or block.id)
        else:
            block.more_url = self.reader.url(self.session, at=block.id)

    def _code(self, block: Block, code: str, language: str = "", source: str = "") -> SafeString:
        return self._highlighter(block).block(self._cut(block, code, source=source), language)

    def _highlighter(self, block: Block) -> Highlighter:
        """What is folded away must not use up the colour of what shows."""
        is_spoken = block.kind in SPOKEN
        return self.highlighters["target" if block.is_target else "spoken" if is_spoken else ""]

    def _fill_text(self, block: Block, entry: Entry) -> None:
        if entry.kind is Kind.UNKNOWN:
            block.icon, block.name = "info", "Unknown record"
            block.line = one_line(entry.label, LINE_CHARS)
            block.parts = [Part(self._code(block, as_json(entry.extra)))]
        elif entry.kind is Kind.CONTEXT:
            block.is_memory = entry.recalled or entry.label == "recalled"
            label = _LABELS.get(entry.label) or one_line(entry.label.replace("_", " "), 40)
            block.icon = "memory" if block.is_memory else "info"
            block.name = "Injected memory" if block.is_memory else label.capitalize()
            opening = _TERMINAL_CODES.sub("", entry.text[:2000])
            block.line = one_line(re.sub(r"</?[\w-]+[^<>]*>", " ", opening), LINE_CHARS)
            block.parts = [Part(self._code(block, entry.text))]
        elif entry.text:
            text = self._cut(
                block, entry.text, PROSE_CHARS if entry.kind in SPOKEN else FOLDED_CHARS
            )
            html = render_markdown(text, self._highlighter(block))
            block.parts = [Part(format_html('<div class="prose">{}</div>', html))]
            if entry.kind is Kind.REASONING:
                block.icon, block.name = "spark", "Thinking"
                block.line = one_line(text.replace("**", ""), LINE_CHARS)

    def _fill_tool(self, block: Block, call: Entry | None, result: Entry | None) -> None:
        entries = [entry for entry in (call, result) if entry]
        tool = entries[0].tool or Tool("Result", Action.OTHER)
        files = entries[-1].files or entries[0].files
        block.kind, block.icon = "tool", _ICONS.get(tool.action, tool.action)
        block.name = one_line(tool.name.removeprefix("mcp__").replace("__", " · "), 60)
        block.is_memory = any(entry.recalled for entry in entries)
        block.line = self._line(tool, files, call)
        changes = [touch for touch in files if touch.diff]
        if tool.action is Action.SHELL and tool.target:
            block.parts.append(Part(self._code(block, tool.target, "bash"), "Command"))
        elif call and call.arguments and not changes:
            language = "" if isinstance(call.arguments, str) else "json"
            block.parts.append(Part(self._code(block, as_json(call.arguments), language), "Input"))
        self._add_diffs(block, changes)
        if result and result.failed:
            block.failure = f"Failed, exit {result.exit_code}" if result.exit_code else "Failed"
        if result and result.text.strip():
            output = self._code(block, result.text, source=block.result_id)
            block.parts.append(Part(output, "Output"))
        if tool.action is Action.AGENT and (child := self._subagent(entries)):
            block.subagent_title, block.subagent_url = child.title, self.reader.url(child)

    def _line(self, tool: Tool, files: list[FileTouch], call: Entry | None) -> str:
        if tool.action in (Action.READ, Action.EDIT) and files:
            paths = dict.fromkeys(relative_path(touch.path, self.root) for touch in files[:10])
            return one_line(", ".join(paths), LINE_CHARS)
        if tool.target or not (call and call.arguments):
            return one_line(tool.target, LINE_CHARS)
        arguments = call.arguments
        values = list(arguments.values()) if isinstance(arguments, dict) else [arguments]
        return one_line(" ".join(each for each in values if isinstance(each, str)), LINE_CHARS)

    def _add_diffs(self, block: Block, changes: list[FileTouch]) -> None:
        limit = WHOLE_FILES if block.is_target else FOLDED_FILES
        for index, touch in enumerate(changes):
            added, removed = count_changes(touch.diff)
            block.added, block.removed = block.added + added, block.removed + removed
            if index < limit:
                html = self._highlighter(block).diff(
                    self._cut(block, touch.diff, source=block.result_id),
                    touch.path,
                    numbered=touch.start_line is not None or touch.how != "edit",
                )
                block.parts.append(Part(html, one_line(relative_path(touch.path, self.root), 300)))
        if len(changes) > limit:
            self._offer_rest(block, block.result_id)

    @cached_property
    def _subagents(self) -> list[tuple[Session, str]]:
        family = Session.objects.filter(root=self.session.root_id).exclude(agent_id="")
        others = family.exclude(id=self.session.id).order_by("started_at")[:SUBAGENTS_MAX]
        return [(child, child.facts.spawned_by) for child in others]

    def _subagent(self, entries: list[Entry]) -> Session | None:
        said = entries[-1].text[-2000:] + str(entries[-1].extra)[:2000]
        for child, spawned_by in self._subagents:
            if spawned_by == entries[0].call_id if spawned_by else child.agent_id in said:
                return child
        return None


def as_json(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, indent=2, ensure_ascii=False, default=str)
    except RecursionError:
        return "This is nested too deeply to show. Download the session to read it."


def as_plain_text(entry: Entry) -> str:
    parts = [entry.text, as_json(entry.arguments or entry.extra) if not entry.text else ""]
    parts += [f"--- {touch.path}\n{touch.diff}" for touch in entry.files if touch.diff]
    return storable("\n".join(filter(None, parts)))
