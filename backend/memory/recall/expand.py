"""A subtree down to its verbatim messages, a page of tokens at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NotRequired, TypedDict, cast
from uuid import UUID

from backend.accounts.models import Member
from backend.archive.messages import in_order
from backend.archive.models import Message
from backend.common.paging import BadCursor, decode_cursor, encode_cursor
from backend.common.tokens import estimate_tokens, first_tokens
from backend.memory.models import Summary
from backend.memory.recall import nodes

# Assistants cut a tool's result at about 40,000 characters.
DEFAULT_TOKENS, MOST_TOKENS = 8000, 1_000_000
TOKENS_A_HEAD = 45
CHARS_A_TOKEN_AT_MOST = 32
MESSAGE_DEPTH = -1


class Piece(TypedDict):
    content: str
    offset: NotRequired[int]  # In characters, when the page before held the start.
    continues: NotRequired[bool]


class SummaryPiece(nodes.SummaryHead, Piece):
    child_ids: list[str]


class MessagePiece(nodes.MessageHead, Piece):
    summary_ids: NotRequired[list[str]]


class Expansion(TypedDict):
    id: str
    session_id: UUID
    summaries: list[SummaryPiece]
    messages: list[MessagePiece]
    truncated: bool
    next_cursor: str | None
    hint: NotRequired[str]


@dataclass(frozen=True, order=True)
class Place:
    """Orders a subtree with each summary just before what it covers."""

    position: int = 0
    rise: int = -(2**15)  # The depth, negated.
    offset: int = 0


def expand(
    viewer: Member,
    node_id: str,
    *,
    max_depth: int = 3,
    include_messages: bool = False,
    max_tokens: int = DEFAULT_TOKENS,
    cursor: str = "",
) -> Expansion:
    root = nodes.access_node(viewer, node_id)
    start = _place(cursor)
    page = Expansion(
        id=node_id,
        session_id=root.session_id,
        summaries=[],
        messages=[],
        truncated=False,
        next_cursor=None,
    )
    left = max_tokens
    for place, node in _walk(root, max_depth, include_messages, start):
        offset = start.offset if place == Place(start.position, start.rise) else 0
        if place < Place(start.position, start.rise):
            continue
        if isinstance(node, Message):
            text = nodes.verbatim(node.shown_to(viewer, root.session))
        else:
            text = node.text
        room = max(left - TOKENS_A_HEAD, 1)
        content = first_tokens(text[offset : offset + room * CHARS_A_TOKEN_AT_MOST], room)
        is_cut = offset + len(content) < len(text)
        # Only what no page could hold whole is split.
        if left < max_tokens and (is_cut or left < TOKENS_A_HEAD):
            return _cut(page, place, offset)
        piece = Piece(content=content)
        if offset:
            piece["offset"] = offset
        if is_cut:
            piece["continues"] = True
        _add(page, node, piece, is_root=node is root)
        if is_cut:
            return _cut(page, place, offset + len(content))
        left -= estimate_tokens(content) + TOKENS_A_HEAD
    if isinstance(root, Summary) and root.depth > max_depth:
        page["hint"] = "There are deeper levels: expand a child's id, or raise max_depth."
    elif isinstance(root, Summary) and not include_messages:
        page["hint"] = "Expand a leaf with include_messages for its exact messages."
    return page


def _walk(
    root: Summary | Message, max_depth: int, include_messages: bool, start: Place
) -> Iterator[tuple[Place, Summary | Message]]:
    if isinstance(root, Message):
        yield Place(root.position, -MESSAGE_DEPTH), root
        return
    below = root.below().filter(
        depth__gte=root.depth - max_depth, last_position__gte=start.position
    )
    for summary in [root, *below.defer("sealed_basis").order_by("first_position", "-depth")]:
        yield Place(summary.first_position, -summary.depth), summary
        if include_messages and not summary.depth:
            for message in in_order(summary.messages().filter(position__gte=start.position)):
                yield Place(message.position, -MESSAGE_DEPTH), message


def _add(page: Expansion, node: Summary | Message, piece: Piece, *, is_root: bool) -> None:
    if isinstance(node, Summary):
        children = node.below().filter(depth=node.depth - 1).values_list("id", flat=True)
        child_ids = list(children) if node.depth else []
        page["summaries"].append({**nodes.summary_head(node), **piece, "child_ids": child_ids})
    else:
        page["messages"].append(cast(MessagePiece, {**nodes.message_head(node), **piece}))
        if is_root:
            page["messages"][-1]["summary_ids"] = nodes.covering([node])[node.id]


def _cut(page: Expansion, place: Place, offset: int) -> Expansion:
    page["truncated"] = True
    page["next_cursor"] = encode_cursor([place.position, place.rise, offset])
    page["hint"] = "Cut at max_tokens. Call again with cursor set to next_cursor."
    return page


def _place(cursor: str) -> Place:
    if not cursor:
        return Place()
    values = decode_cursor(cursor)
    if len(values) != 3 or not all(isinstance(value, int) for value in values) or values[2] < 0:
        raise BadCursor
    return Place(*values)
