"""Full-text search for single messages."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from backend.archive.models import Message, Session
from backend.search import keyword, ranking, scoring, texts
from backend.search.highlights import HIGHLIGHT_CHARS, Excerpt, excerpt
from backend.search.query import parse
from backend.search.scope import Scope

# The best this many passages are what dates filter and `newest` sorts.
MAX_CANDIDATES = 5000
# When one message holds the whole query, those that hold less than this much of it are noise.
_SHARE_OF_BEST_COVERAGE = 0.6


@dataclass(frozen=True)
class MessageHit:
    message: Message  # Never a recalled one.
    excerpt: Excerpt
    score: float  # The best passage has 1, and up to 1 more for word order.
    coverage: float  # From 0 to 1: how much of the query it holds.


def search_messages(
    organization_id: UUID,
    sessions: QuerySet[Session],
    text: str,
    *,
    limit: int = 20,
    since: datetime | None = None,
    before: datetime | None = None,
    newest: bool = False,
    highlight_chars: int = HIGHLIGHT_CHARS,
) -> list[MessageHit]:
    """`sessions` have been through `visible_to`, and hold the sub-agents that are wanted."""
    query = parse(text)
    if not query.terms:
        return []
    matches = keyword.match(Scope.of(organization_id, sessions), query)
    coverage = np.where(matches.eligible, matches.coverage, 0)
    least = max(scoring.RELEVANT, _SHARE_OF_BEST_COVERAGE * coverage.max(initial=0))
    kept = np.flatnonzero(coverage >= least if matches.quoted is None else matches.quoted)
    kept = kept[np.argsort(-matches.scores[kept], kind="stable")[:MAX_CANDIDATES]]
    index_of = dict(zip(matches.postings.rows["id"][kept].tolist(), kept.tolist(), strict=True))
    bounds = {"message__at__gte": since, "message__at__lt": before}
    passages = texts.with_ids(index_of).filter(
        message__isnull=False, **{name: at for name, at in bounds.items() if at}
    )
    if newest:
        ids = list(passages.order_by("-message__at", "-id").values_list("id", flat=True))
    else:
        ids = sorted(
            passages.values_list("id", flat=True), key=lambda key: -matches.scores[index_of[key]]
        )
    best: dict[UUID, tuple[float, int, Message, str]] = {}
    for passage, passage_text in texts.read(texts.with_ids(ids[: 3 * limit + 20])):
        index, message = index_of[passage.id], passage.message
        score = matches.scores[index] / matches.scores[kept[0]]
        score += ranking.ORDER_WEIGHT * query.closeness(passage_text)
        if message and (message.id not in best or score > best[message.id][0]):
            best[message.id] = (float(score), index, message, passage_text)
    found = sorted(
        best.values(),
        key=lambda one: (_time(one[2]) if newest else one[0], _time(one[2]), one[2].position),
    )
    weights = matches.weights.of_terms.tolist()
    return [
        MessageHit(
            message,
            excerpt(shown, matches.query, highlight_chars, weights),
            score,
            coverage[index].item(),
        )
        for score, index, message, shown in found[::-1][:limit]
    ]


def _time(message: Message) -> float:
    return message.at.timestamp() if message.at else 0
