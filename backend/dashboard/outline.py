"""A session's outline, a level at a time: summaries open to summaries, and leaves to messages."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.db.models import QuerySet

from backend.accounts.models import Member
from backend.archive.models import Message, Session
from backend.archive.models.messages import public_message_id
from backend.common.errors import NotFound
from backend.common.text import one_line
from backend.memory.dag.reading import top_level, unfolded_tail
from backend.memory.models import Summary
from backend.transcripts.model import Kind

LINES_AT_ONCE = 25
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


def _lines(viewer: Member, session: Session, messages: QuerySet[Message], node: str) -> Outline:
    found = list(messages.filter(kind__in=_LISTED).order_by("position")[: LINES_AT_ONCE + 1])
    outline = Outline()
    for message in found[:LINES_AT_ONCE]:
        entry = message.shown_to(viewer, session)
        text = f"{entry.tool.name} {entry.tool.target}" if entry.tool else entry.text
        text = "Context compacted" if entry.kind is Kind.COMPACTION else _plain(text)
        link = f"/messages/{message.public_id}"
        outline.lines.append(Line(text or "…", link, entry.kind is Kind.USER))
    if found[LINES_AT_ONCE:]:
        outline.more_url = _url(session, node=node, start=found[-1].position)
    return outline


def top_of(viewer: Member, session: Session) -> Outline:
    """Together its parts cover every message: the last is what has not been summarized yet."""
    top = top_level(session)
    if not top:
        return below(viewer, session, "", 0)
    outline = Outline([_node(session, summary) for summary in top])
    tail = unfolded_tail(session, top)
    if first := tail.filter(kind__in=_LISTED).defer("body").first():
        url, link = _url(session, start=first.position), f"/messages/{first.public_id}"
        outline.nodes.append(Node("Latest messages", tail.count(), url, link))
    return outline


def below(viewer: Member, session: Session, node: str, start: int) -> Outline:
    """Without `node`, the messages from `start` to the end."""
    messages = Message.objects.filter(session=session)
    if node:
        summary = Summary.objects.filter(session=session, id=node).first()
        if summary is None:
            raise NotFound("The outline has changed. Reload the page.")
        if summary.depth:
            children = summary.below().filter(depth=summary.depth - 1).defer("sealed_text")
            return Outline([_node(session, child) for child in children])
        messages = summary.messages()
    outline = _lines(viewer, session, messages.filter(position__gte=start), node)
    if node and not outline.lines and (first := messages.order_by("position").first()):
        outline.lines.append(Line("Tool output", f"/messages/{first.public_id}", False))
    return outline
