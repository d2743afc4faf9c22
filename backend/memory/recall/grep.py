"""`lcm_grep`: messages and summaries by words or by pattern."""

from collections.abc import Iterable
from datetime import datetime
from typing import NotRequired, TypedDict
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from backend.accounts.models import Member
from backend.archive.access import note_read
from backend.archive.models import Message
from backend.memory.models import Summary
from backend.memory.recall import nodes
from backend.memory.recall.finders import Hit, Node, PatternFinder, WordFinder
from backend.memory.recall.reach import Reach

# In a hybrid sort, a match this old counts for half.
HALF_WEIGHT_DAYS = 14
# Sorting by anything but relevance chooses among this many more of the best.
SPARE_CANDIDATES = 100


class MessageHit(nodes.MessageHead):
    session_id: UUID
    snippet: str
    summary_ids: list[str]


class SummaryHit(nodes.SummaryHead):
    snippet: str


class Matches(TypedDict):
    messages: list[MessageHit]
    summaries: list[SummaryHit]
    truncated: bool
    hint: NotRequired[str]


def grep(
    viewer: Member,
    reach: Reach,
    query: str,
    *,
    mode: str = "full_text",
    scope: str = "both",
    sort: str = "relevance",
    since: datetime | None = None,
    before: datetime | None = None,
    limit: int = 20,
) -> Matches:
    """An encrypted session has no index, and is opened only for a pattern and when it is named."""
    opens_encrypted = mode == "regex" and reach.is_one_session
    encrypted = reach.sessions.filter(key__isnull=False)
    sessions = reach.sessions if opens_encrypted else reach.sessions.filter(key=None)
    asked = (viewer.organization_id, sessions, query, since, before)
    messages: list[Hit[Message]] = []
    summaries: list[Hit[Summary]] = []
    finder = PatternFinder(*asked) if mode == "regex" else WordFinder(*asked)
    if isinstance(finder, PatternFinder):
        messages = finder.messages() if scope != "summaries" else []
        summaries = finder.summaries() if scope != "messages" else []
    else:
        most = limit + (1 if sort == "relevance" else SPARE_CANDIDATES)
        if scope != "summaries" and sort != "recency":
            messages += finder.messages(most, newest=False)
        if scope != "summaries" and sort != "relevance":
            messages += finder.messages(limit + 1, newest=True)
        summaries = finder.summaries(most) if scope != "messages" else []
    messages, summaries = _sorted(messages, sort), _sorted(summaries, sort)
    matches = Matches(
        messages=_message_hits(messages[:limit]),
        summaries=_summary_hits(summaries[:limit]),
        truncated=finder.is_partial or max(len(messages), len(summaries)) > limit,
    )
    shown = {hit.node.session_id for hits in (messages, summaries) for hit in hits[:limit]}
    for session in sessions.filter(Q(id__in=shown) | Q(key__isnull=False)):
        note_read(viewer, session, "recall")
    hints = []
    if not opens_encrypted and (unopened := encrypted.filter(agent_id="").count()):
        hints.append(f"Encrypted sessions not searched: {unopened}. Use regex with a session_id.")
    if finder.is_partial:
        hints.append("Only the newest were read. Narrow it with since, before or session_id.")
    elif matches["truncated"]:
        hints.append("There are more: narrow the query, or raise limit.")
    elif not (messages or summaries):
        hints.append(_nothing_found(reach))
    return matches | {"hint": " ".join(hints)} if hints else matches


def _nothing_found(reach: Reach) -> str:
    return (
        "Nothing in this project; all searches every one." if reach.is_one_project else "No match."
    )


def _sorted(hits: Iterable[Hit[Node]], sort: str) -> list[Hit[Node]]:
    now = timezone.now()

    def order(hit: Hit[Node]) -> tuple[float, float]:
        age_days = max((now - hit.at).total_seconds(), 0) / 86_400 if hit.at else 36_500
        decayed = hit.score / (1 + age_days / HALF_WEIGHT_DAYS)
        return -{"relevance": hit.score, "hybrid": decayed, "recency": 0}[sort], age_days

    return sorted({hit.node.id: hit for hit in hits}.values(), key=order)


def _message_hits(hits: list[Hit[Message]]) -> list[MessageHit]:
    over = nodes.covering([hit.node for hit in hits])
    return [
        MessageHit(
            **nodes.message_head(hit.node),
            session_id=hit.node.session_id,
            snippet=hit.snippet,
            summary_ids=over[hit.node.id],
        )
        for hit in hits
    ]


def _summary_hits(hits: list[Hit[Summary]]) -> list[SummaryHit]:
    return [SummaryHit(**nodes.summary_head(hit.node), snippet=hit.snippet) for hit in hits]
