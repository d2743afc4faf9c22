"""Results as JSON: in full for programs, and compact for an assistant, who pays for each token."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, TypedDict

from django.conf import settings
from rest_framework.response import Response

from backend.archive.models import Session
from backend.archive.oversight import note_shown
from backend.archive.rows import SessionRow, message_link, session_row
from backend.common import jsonio
from backend.common.text import one_line
from backend.common.tokens import estimate_tokens
from backend.search.results import Highlight, Hit

SHORT_ID_CHARS = 8
# Five rows have 700 tokens, less the envelope and the error of the estimate.
PAGE_TOKENS, PAGE_ROWS = 642, 5
# Lengths of the title and of the highlights, of which the longest that fit are used.
_SIZES = (
    *((120, 200, 200), (80, 160, 120), (80, 160), (60, 120), (48, 100), (40, 88)),
    *((32, 76), (28, 64), (24, 54), (20, 46), (16, 40), (12, 32)),
)


class HighlightRow(TypedDict):
    text: str
    matches: list[tuple[int, int]]  # Offsets into the text.
    message_id: str | None  # None: the session's title, project or branch matched.
    link: str | None


class FoundRow(SessionRow):
    highlights: list[HighlightRow]


def found_row(hit: Hit) -> FoundRow:
    highlights = []
    for highlight in hit.highlights:
        shown, message = highlight.excerpt, highlight.message
        message_id = message.public_id if message else None
        link = message_link(message_id) if message_id else None
        highlights.append(
            HighlightRow(
                text=shown.text, matches=list(shown.matches), message_id=message_id, link=link
            )
        )
    return FoundRow(**session_row(hit.session), highlights=highlights)


def row_of(session: Session, compact: bool) -> dict[str, Any]:
    row = dict(found_row(Hit(session)))
    if compact:
        short = session.id.hex[:SHORT_ID_CHARS]
        row |= {"session_id": short, "link": f"{settings.PUBLIC_URL}/sessions/{short}"}
    return row


def fitted_rows(hits: list[Hit], spent: int) -> list[dict[str, Any]]:
    """Compact rows with as much of their highlights as the page's budget allows."""
    budget = PAGE_TOKENS * max(len(hits), PAGE_ROWS) // PAGE_ROWS - spent
    fixed: list[dict[str, Any]] = [
        row_of(hit.session, compact=True) | {"started_at": hit.session.started_at.date()}
        for hit in hits
    ]

    def rows_at(size: tuple[int, ...]) -> list[dict[str, Any]]:
        return [
            row
            | {"title": one_line(row["title"], size[0])}
            | {"highlights": list(map(partial(_pointed, hit.session), hit.highlights, size[1:]))}
            for row, hit in zip(fixed, hits, strict=True)
        ]

    def fits(size: tuple[int, ...]) -> bool:
        return estimate_tokens(jsonio.dumps(rows_at(size)).decode()) <= budget

    return rows_at(_SIZES[bisect_left(_SIZES, True, hi=len(_SIZES) - 1, key=fits)])


def _pointed(session: Session, highlight: Highlight, chars: int) -> str:
    """`#17 …` is in message 17 of the row's session, and `1a2b3c4d#17 …` in a sub-agent's."""
    text, message = highlight.excerpt.shortened(chars).text, highlight.message
    if message is None:
        return text
    other = "" if message.session_id == session.id else message.session_id.hex[:SHORT_ID_CHARS]
    return f"{other}#{message.position} {text}"


def respond(body: Mapping[str, Any], sessions: Iterable[Session], compact: bool) -> Response:
    """A compact body leaves out what is empty, but for its first field."""
    if not compact:
        return Response(body)
    first = next(iter(body))
    kept = {name: value for name, value in body.items() if value or name == first}
    response = Response(kept)
    note_shown(response, sessions)
    return response
