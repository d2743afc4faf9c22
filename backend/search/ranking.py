"""The one ranking of sessions: a weighted sum of a few signals, each from 0 to about 1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np

from backend.common.database import any_of
from backend.search import scoring, texts
from backend.search.embedding import nearness
from backend.search.keyword import Matches
from backend.search.models import Lineage, Passage
from backend.search.scope import Scope

# The best passage's BM25 counts for 1.
PROSE_WEIGHT = 0.25  # BM25 of all that was said in the session.
MEANING_WEIGHT = 1.25  # The cosine of the nearest passage, and that of the nearest stretch.
ORDER_WEIGHT = 1.0  # How much of the query's word order the best passages repeat.
# Against the logarithm of its messages: a long session has more chances of a lucky match.
LENGTH_WEIGHT = 0.075
SHORT_SESSION_MESSAGES = 10

CANDIDATES = 25  # By words, and as many by meaning.
PASSAGES_READ = 3  # For each of the finalists.
TYPICAL_SESSION_MESSAGES = 40


@dataclass
class Candidate:
    id: UUID  # A root session's, unless sub-agents stand for themselves.
    session_ids: set[UUID] = field(default_factory=set)
    passage: float = 0
    prose: float = 0
    coverage: float = 0
    passage_scores: dict[int, float] = field(default_factory=dict)  # Of its best few, by id.
    nearest: nearness.NearPassage | None = None
    stretch_similarity: float = 0
    messages: int = 0
    score: float = 0
    evidence: list[tuple[Passage, str]] = field(default_factory=list)  # The best first.

    @property
    def similarity(self) -> float | None:
        return self.nearest.similarity if self.nearest else None

    @property
    def relevance(self) -> float:
        return scoring.relevance(self.coverage, self.similarity)


def rank(
    scope: Scope, matches: Matches, meaning: nearness.Meaning | None, limit: int, *, by_root: bool
) -> list[Candidate]:
    wanted = max(CANDIDATES, 2 * limit)
    candidates = _by_words(scope, matches, wanted, by_root)
    if meaning and not matches.query.is_name:
        if matches.quoted is None:
            for near in nearness.nearest_sessions(scope, meaning, wanted):
                key = near.root_id if by_root else near.session_id
                candidates.setdefault(key, Candidate(key)).session_ids.add(near.session_id)
        _add_meaning(candidates, meaning, by_root)
    ranked = _ordered(list(candidates.values()))
    if matches.quoted is None:
        if not any(scoring.beats_chance(c.coverage, c.similarity, scope.entries) for c in ranked):
            return []
        ranked = [candidate for candidate in ranked if candidate.relevance >= scoring.RELEVANT]
    finalists = ranked[: limit + max(limit // 2, 5)]
    _read_evidence(scope, matches, finalists)
    return list(_without_copies(sorted(finalists, key=lambda one: -one.score)))[:limit]


def _by_words(scope: Scope, matches: Matches, wanted: int, by_root: bool) -> dict[UUID, Candidate]:
    found = matches.postings
    scores = np.where(matches.eligible, matches.scores, 0)
    if not scores.any():
        return {}
    scores /= scores.max()
    best = np.zeros(len(found.holders))
    np.maximum.at(best, found.holder, scores)
    prose = _prose_scores(scope, matches)
    candidates: dict[UUID, Candidate] = {}
    # Of equals, the later holder is the newer session.
    order = np.argsort(np.where(best > 0, best + PROSE_WEIGHT * prose, 0), kind="stable")[::-1]
    for index in order[: np.count_nonzero(best)]:
        holder = found.holders[index]
        key = holder.root_id if by_root else holder.id
        if key not in candidates and len(candidates) == wanted:
            break
        candidate = candidates.setdefault(key, Candidate(key))
        own = np.arange(*np.searchsorted(found.holder, [index, index + 1]))
        top = own[np.argsort(-scores[own], kind="stable")[:PASSAGES_READ]]
        top = top[scores[top] > 0]
        candidate.session_ids |= {holder.id}
        candidate.messages = max(candidate.messages, holder.messages)
        candidate.passage = max(candidate.passage, best[index])
        candidate.prose = max(candidate.prose, prose[index])
        candidate.coverage = max(candidate.coverage, float(matches.coverage[own].max()))
        candidate.passage_scores |= zip(found.rows["id"][top].tolist(), scores[top], strict=True)
    return candidates


def _prose_scores(scope: Scope, matches: Matches) -> scoring.Floats:
    found = matches.postings
    said = found.only(found.is_prose)
    counts = np.column_stack(
        [np.bincount(said.holder[column], minlength=len(found.holders)) for column in said.held.T]
    )
    weights = scoring.Weights.by_rarity(matches.query, (counts > 0).sum(axis=0), scope.sessions)
    lengths = np.array([holder.messages for holder in found.holders]) / TYPICAL_SESSION_MESSAGES
    scores = weights.score(counts, lengths)
    return np.asarray(scores / (scores.max() or 1))


def _add_meaning(
    candidates: dict[UUID, Candidate], meaning: nearness.Meaning, by_root: bool
) -> None:
    ids = [one for candidate in candidates.values() for one in candidate.session_ids]
    for near in sorted(nearness.nearest_passages(ids, meaning), key=lambda one: one.similarity):
        candidate = candidates[near.root_id if by_root else near.session_id]
        candidate.nearest = near
        candidate.stretch_similarity = max(candidate.stretch_similarity, near.stretch_similarity)
        candidate.messages = max(candidate.messages, near.session_messages)


def _ordered(candidates: list[Candidate]) -> list[Candidate]:
    """A session that still waits for its vectors is taken to be as near as the leaders."""
    known = {c.id: c.nearest.similarity + c.stretch_similarity for c in candidates if c.nearest}
    leaders = list(known.values())[:5] or [0]
    for one in candidates:
        one.score = (
            one.passage
            + PROSE_WEIGHT * one.prose
            + MEANING_WEIGHT * known.get(one.id, sum(leaders) / len(leaders))
            - LENGTH_WEIGHT * math.log(SHORT_SESSION_MESSAGES + one.messages)
        )
    return sorted(candidates, key=lambda one: -one.score)


def _read_evidence(scope: Scope, matches: Matches, finalists: list[Candidate]) -> None:
    best = [
        sorted(one.passage_scores, key=lambda key: -one.passage_scores[key])[:PASSAGES_READ]
        for one in finalists
    ]
    near = [one.nearest for one in finalists if one.nearest and not one.passage_scores]
    passages = texts.with_ids(passage_id for ids in best for passage_id in ids)
    if near:
        passages |= Passage.objects.filter(
            any_of("digest", (one.digest for one in near), "int8"),
            organization=scope.organization_id,
            session__in=[one.session_id for one in near],
        )
    read = texts.read(passages)
    by_id = {passage.id: (passage, text) for passage, text in read}
    by_digest = {(passage.session_id, passage.digest): (passage, text) for passage, text in read}
    for one, ids in zip(finalists, best, strict=True):
        worth = {
            key: one.passage_scores[key] + ORDER_WEIGHT * matches.query.closeness(by_id[key][1])
            for key in ids
            if key in by_id
        }
        one.evidence = [by_id[key] for key in sorted(worth, key=lambda key: -worth[key])]
        one.score += max(worth.values(), default=0) - one.passage
        if not worth and (nearest := one.nearest):
            found = by_digest.get((nearest.session_id, nearest.digest))
            one.evidence = [found] if found else []


def _without_copies(ranked: list[Candidate]) -> Iterator[Candidate]:
    """Postings have lost their copies already; this is for those found by meaning alone."""
    shown: set[int | None] = set()
    for one in ranked:
        if one.evidence:
            passage = one.evidence[0][0]
            if passage.digest not in shown or passage.lineage == Lineage.UNRELATED:
                yield one
            shown |= {passage.digest, one.nearest.digest if one.nearest else None}
