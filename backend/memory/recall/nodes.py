"""How summaries and messages are found by id, and named in results."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NotRequired, TypedDict
from uuid import UUID

from django.db.models import Q

from backend.accounts.models import Member
from backend.archive.access import access_message, note_read
from backend.archive.models import Message, Session
from backend.archive.models.messages import PUBLIC_ID_PREFIX, public_message_id
from backend.archive.rows import message_link
from backend.common import jsonio
from backend.common.errors import NotFound, Problem
from backend.memory.models.summaries import ID_PREFIX, Summary
from backend.transcripts.model import Entry, Kind


class SummaryHead(TypedDict):
    id: str
    session_id: UUID
    kind: str
    depth: int
    started_at: datetime | None
    ended_at: datetime | None
    message_count: int


class MessageHead(TypedDict):
    id: str
    role: str
    at: datetime | None
    tool: NotRequired[str]
    failed: NotRequired[bool]


class Description(SummaryHead):
    content: str
    parent_ids: list[str]
    child_ids: list[str]
    message_ids: list[str]
    tokens: int
    source_tokens: int
    made_by: str
    link: str


def access_summary(viewer: Member, summary_id: str) -> Summary:
    visible = Summary.objects.filter(session__in=Session.objects.visible_to(viewer))
    summary = visible.filter(id=summary_id).select_related("session").first()
    if summary is None:
        raise NotFound("No summary that you can see has that id.", code="summary_not_found")
    return summary


def access_node(viewer: Member, node_id: str) -> Summary | Message:
    node: Summary | Message
    if node_id.startswith(ID_PREFIX):
        node = access_summary(viewer, node_id)
    elif node_id.startswith(PUBLIC_ID_PREFIX) or "#" in node_id:
        node = access_message(viewer, node_id)
    else:
        raise Problem("An id starts with sum_ or msg_. lcm_grep finds them.", code="bad_id")
    note_read(viewer, node.session, "recall")
    return node


def summary_head(summary: Summary) -> SummaryHead:
    return SummaryHead(
        id=summary.id,
        session_id=summary.session_id,
        kind=summary.kind,
        depth=summary.depth,
        started_at=_in_seconds(summary.started_at),
        ended_at=_in_seconds(summary.ended_at),
        message_count=summary.message_count,
    )


def message_head(message: Message) -> MessageHead:
    head = MessageHead(id=message.public_id, role=message.kind, at=_in_seconds(message.at))
    if message.entry.tool:
        head["tool"] = message.entry.tool.name
    if message.failed:
        head["failed"] = True
    return head


def _in_seconds(at: datetime | None) -> datetime | None:
    return at and at.replace(microsecond=0)


def verbatim(entry: Entry) -> str:
    """A call has no text but its arguments."""
    if entry.kind is not Kind.TOOL_CALL or entry.arguments is None:
        return entry.text
    arguments = entry.arguments
    return arguments if isinstance(arguments, str) else jsonio.dumps(arguments).decode()


def covering(messages: Sequence[Message]) -> dict[UUID, list[str]]:
    """For each message, the summaries that it is under, from its leaf up."""
    over = Q(pk__in=[])
    for message in messages:
        at = message.position
        over |= Q(session=message.session_id, first_position__lte=at, last_position__gte=at)
    summaries = Summary.objects.filter(over).defer("sealed_text", "sealed_basis").order_by("depth")
    return {message.id: _ids_over(message, summaries) for message in messages}


def _ids_over(message: Message, summaries: Iterable[Summary]) -> list[str]:
    return [
        summary.id
        for summary in summaries
        if summary.session_id == message.session_id
        and summary.first_position <= message.position <= summary.last_position
    ]


def describe(viewer: Member, node_id: str) -> Description:
    """For a message, the leaf that it is under."""
    node = access_node(viewer, node_id)
    if isinstance(node, Message):
        if not (over := covering([node])[node.id]):
            raise NotFound(
                "That message is under no summary yet. lcm_expand reads it.", code="not_folded"
            )
        node = access_summary(viewer, over[0])
    messages = node.messages().order_by("position").values_list("id", flat=True)
    return Description(
        **summary_head(node),
        content=node.text,
        parent_ids=list(node.above().values_list("id", flat=True)[:1]),
        child_ids=list(node.below().filter(depth=node.depth - 1).values_list("id", flat=True)),
        message_ids=[] if node.depth else list(map(public_message_id, messages)),
        tokens=node.tokens,
        source_tokens=node.source_tokens,
        made_by=node.made_by,
        link=message_link(public_message_id(node.first_message_id)),
    )
