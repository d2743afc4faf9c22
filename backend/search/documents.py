"""Ranks other apps' rows, such as summaries and memories, as sessions are ranked."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from django.db.models import BigIntegerField, Case, FloatField, Func, IntegerField, QuerySet, When
from django.db.models.expressions import RawSQL, Value

from backend.search import ranking, scoring
from backend.search.embedding.nearness import Meaning
from backend.search.embedding.providers import NoModel
from backend.search.models import Document, EmbeddedDocument
from backend.search.query import Query, parse

Row = TypeVar("Row", bound=Document)

# The rows with any of the words, in the order that the caller gave them.
MAX_CANDIDATES = 5000
_NEAREST = 200


@dataclass(frozen=True)
class Ranked(Generic[Row]):
    row: Row
    score: float  # Orders the results of one query.
    relevance: float  # From 0 to 1: see `scoring.RELEVANT` and `scoring.STRONG`.
    coverage: float  # From 0 to 1: how much of the query it holds.


def rank(
    rows: QuerySet[Row], text: str, *, limit: int = 20, least: float = scoring.RELEVANT
) -> list[Ranked[Row]]:
    """`rows` are already filtered by permission. Word order, and so a phrase, is not checked."""
    query = parse(text)
    if not query.terms:
        return []
    by_words = _by_words(rows, query)
    similarities = _similarities(rows, query, list(by_words))
    scored = []
    for key in by_words | similarities:
        score, coverage = by_words.get(key, (0, 0))
        similarity = similarities.get(key)
        relevance = scoring.relevance(coverage, similarity)
        needs_all = query.is_name or query.is_one_phrase
        if relevance >= least and (coverage > 0.999 or not needs_all):
            meaning = coverage / 2 if similarity is None else similarity
            scored.append((key, score + ranking.MEANING_WEIGHT * meaning, relevance, coverage))
    best = sorted(scored, key=lambda one: -one[1])[:limit]
    found = {row.pk: row for row in rows.filter(pk__in=[one[0] for one in best])}
    return [Ranked(found[key], *rest) for key, *rest in best if key in found]


def _by_words(rows: QuerySet[Row], query: Query) -> dict[Any, tuple[float, float]]:
    bits = [
        Case(
            When(lexemes__match=term.tsquery, then=Value(1 << bit)),
            default=Value(0),
            output_field=BigIntegerField(),
        )
        for bit, term in enumerate(query.terms)
    ]
    mask = Func(*bits, function="", arg_joiner=" + ", output_field=BigIntegerField())
    length = Func("lexemes", function="length", output_field=IntegerField())
    holders = rows.filter(lexemes__match="|".join(term.tsquery for term in query.terms))
    found = list(holders.values_list("pk", mask, length)[:MAX_CANDIDATES])
    if not found:
        return {}
    keys, masks, lengths = zip(*found, strict=True)
    held = scoring.unpack(np.array(masks), len(query.terms))
    weights = scoring.Weights.by_rarity(query, held.sum(axis=0), rows.count())
    scores = weights.score(held, np.array(lengths) / np.mean(lengths))
    pairs = zip((scores / scores.max()).tolist(), weights.coverage(held).tolist(), strict=True)
    return dict(zip(keys, pairs, strict=True))


def _similarities(rows: QuerySet[Row], query: Query, matched: list[Any]) -> dict[Any, float]:
    if not issubclass(rows.model, EmbeddedDocument) or query.is_name:
        return {}
    try:
        meaning = Meaning.of(query.text)
    except NoModel:
        return {}
    distance = Func(
        "vector",
        RawSQL("%s::halfvec", [meaning.vector]),
        function="halfvec_negative_inner_product",
        output_field=FloatField(),
    )
    embedded = rows.filter(vector_model=meaning.model).annotate(distance=distance)
    nearest = embedded.order_by("distance").values_list("pk", "distance")
    return {key: -far for key, far in nearest[: _NEAREST + len(matched)]}
