"""A session's outline, a level at a time: summaries open to summaries, and leaves to messages."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.db.models import QuerySet

from backend.accounts.models import Member
from backend.archive.models import Message, Session
from backend.archive.models.messages import public_message_id
from backend.archive.projects import relative_path, root_of
from backend.common.errors import NotFound
from backend.common.text import one_line
from backend.dashboard.conversation.page import LAST_POSITION
from backend.memory.dag.reading import top_level, unfolded_tail
from backend.memory.models import Summary
from backend.transcripts.model import Action, Kind

LINES_AT_ONCE = 25
UNGROUPED_LINES = 8
LINE_CHARS = 140
_LISTED = (Kind.USER, Kind.ASSISTANT, Kind.TOOL_CALL, Kind.COMPACTION)


@dataclass(frozen=True)
class Node:
    headline: str
    count: int
    url: str
    link: str


@dataclass(frozen=True)
class Line:
    text: str
    link: str
    is_request: bool


@dataclass
class Outline:
    nodes: list[Node] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    more_url: str = ""


def _plain(markdown: str) -> str:
    return re.sub(r"`|\*\*|^#+ ", "", one_line(markdown, LINE_CHARS))


def _url(session: Session, **query: object) -> str:
    return f"/sessions/{session.id}/outline?{urlencode(query)}"


def _node(session: Session, summary: Summary) -> Node:
    link = f"/messages/{public_message_id(summary.first_message_id)}"
    url = _url(session, node=summary.id)
    return Node(_plain(summary.basis.headline), summary.message_count, url, link)


def _turns(session: Session, messages: QuerySet[Message], end: int) -> Outline | None:
    """Many messages are easier to find by the request that led to them."""
    requests = list(messages.filter(kind=Kind.USER).order_by("position")[: LINES_AT_ONCE + 1])
    if len(requests) < 2:
        return None
    starts = [messages.order_by("position").values_list("position", flat=True)[0]]
    starts += [request.position for request in requests[1:]]
    ends = [*(start - 1 for start in starts[1:]), end]
    outline = Outline()
    for request, start, last in list(zip(requests, starts, ends, strict=True))[:LINES_AT_ONCE]:
        text = _plain(request.shown_to(None, session).text)
        url, link = _url(session, start=start, end=last), f"/messages/{request.public_id}"
        outline.nodes.append(Node(text or "…", 0, url, link))
    if requests[LINES_AT_ONCE:]:
        outline.more_url = _url(session, start=starts[-1], end=end)
    return outline


def _stretch(viewer: Member, session: Session, start: int, end: int) -> Outline:
    messages = Message.objects.filter(session=session, position__range=(start, end))
    found = list(messages.filter(kind__in=_LISTED).order_by("position")[: LINES_AT_ONCE + 1])
    if found[UNGROUPED_LINES:] and (turns := _turns(session, messages, end)):
        return turns
    outline, root = Outline(), root_of(session)
    for message in found[:LINES_AT_ONCE]:
        entry = message.shown_to(viewer, session)
        text = entry.text
        if tool := entry.tool:
            is_path = tool.target and tool.action in (Action.READ, Action.EDIT)
            text = f"{tool.name} {relative_path(tool.target, root) if is_path else tool.target}"
        text = "Context compacted" if entry.kind is Kind.COMPACTION else _plain(text)
        link = f"/messages/{message.public_id}"
        outline.lines.append(Line(text or "…", link, entry.kind is Kind.USER))
    if found[LINES_AT_ONCE:]:
        outline.more_url = _url(session, start=found[-1].position, end=end)
    elif not found and (first := messages.order_by("position").first()):
        outline.lines.append(Line("Tool output", f"/messages/{first.public_id}", False))
    return outline


def top_of(viewer: Member, session: Session) -> Outline:
    """Together its parts cover every message: the last is what has not been summarized yet."""
    top = top_level(session)
    if not any(summary.depth for summary in top) and len(top) < 2:
        return _stretch(viewer, session, 0, LAST_POSITION)
    outline = Outline([_node(session, summary) for summary in top])
    tail = unfolded_tail(session, top)
    if first := tail.filter(kind__in=_LISTED).defer("body").first():
        url, link = _url(session, start=first.position), f"/messages/{first.public_id}"
        outline.nodes.append(Node("Latest messages", tail.count(), url, link))
    return outline


def below(viewer: Member, session: Session, node: str, start: int, end: int) -> Outline:
    """What is under a summary; without `node`, what lies between two positions."""
    if not node:
        return _stretch(viewer, session, start, end)
    summary = Summary.objects.filter(session=session, id=node).first()
    if summary is None:
        raise NotFound("The outline has changed. Reload the page.")
    if not summary.depth:
        return _stretch(viewer, session, summary.first_position, summary.last_position)
    children = summary.below().filter(depth=summary.depth - 1).defer("sealed_text")
    return Outline([_node(session, child) for child in children])
