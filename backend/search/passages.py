"""What of an entry is searched, and how it is cut into passages."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from backend.archive.models import Session
from backend.transcripts.model import Action, Entry, Kind
from backend.transcripts.recall import is_recall

PASSAGE_CHARS = 1000
# Passages overlap, so that a phrase of this length is whole in one of them.
OVERLAP_CHARS = 80
# Of a longer entry, the start and the end are indexed, which is where a log says most.
INDEXED_MAX_CHARS = 2_000_000


class Source(IntEnum):
    """Where a passage came from. Those up to NOTE are prose."""

    TITLE = 0
    USER = 1
    ASSISTANT = 2
    NOTE = 3  # Reasoning, plans, sub-agents' reports and compaction summaries.
    CALL = 4
    OUTPUT = 5
    FILE = 6
    CONTEXT = 7


LAST_PROSE = Source.NOTE
_SOURCES = {
    Kind.USER: Source.USER,
    Kind.ASSISTANT: Source.ASSISTANT,
    Kind.REASONING: Source.NOTE,
    Kind.COMPACTION: Source.NOTE,
    Kind.TOOL_CALL: Source.CALL,
    Kind.TOOL_RESULT: Source.OUTPUT,
}


def source_of(entry: Entry) -> Source:
    action = entry.tool.action if entry.tool else None
    if action is Action.ASK or (action is Action.PLAN and entry.kind is Kind.TOOL_CALL):
        return Source.NOTE
    if action is Action.READ and entry.kind is Kind.TOOL_RESULT:
        return Source.FILE
    return _SOURCES.get(entry.kind, Source.CONTEXT)


def searchable_text(entry: Entry) -> str:
    """Passages hold offsets into this, so a change to it needs a new version of the index."""
    if entry.recalled or entry.kind is Kind.UNKNOWN:
        return ""
    if entry.kind is not Kind.TOOL_CALL or entry.tool is None:
        return entry.text
    tool = entry.tool
    if is_recall(tool, entry.arguments):  # Asking for something is not having it.
        return ""
    if tool.action is Action.SHELL and tool.target:
        return tool.target
    name = [tool.name] if tool.action in (Action.MCP, Action.OTHER) else []
    return "\n".join((*name, *_strings(entry.arguments))) or tool.target


def heading(session: Session) -> str:
    """What is searched of the session itself."""
    project = session.project.name if session.project else ""
    names = () if session.is_subagent else (session.title, project, session.branch)
    return " · ".join(filter(None, names))


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def spans(text: str) -> Iterator[tuple[int, int]]:
    start, half = 0, INDEXED_MAX_CHARS // 2
    while len(text) - start > PASSAGE_CHARS * 1.2:
        low, high = start + PASSAGE_CHARS * 3 // 4, start + PASSAGE_CHARS
        end = _break(text, low, high, high)
        yield start, end
        again = end - OVERLAP_CHARS
        start = _break(text, again - OVERLAP_CHARS // 2, again, again)
        if start > half:
            start = max(start, len(text) - half)
    if text:
        yield start, len(text)


def _break(text: str, low: int, high: int, otherwise: int) -> int:
    for separator in "\n ,":
        if (found := text.rfind(separator, low, high)) >= 0:
            return found
    return otherwise
