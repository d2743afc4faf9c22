"""BM25 over which terms a text holds. In texts this short, how often adds nothing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backend.search.query import Query, Term

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

SATURATION = 1.2
LENGTH_EFFECT = 0.75
JOIN_WEIGHT = 0.35
GUESS_WEIGHT = 0.7
# Among a handful of texts, every word would look common.
LEAST_TEXTS = 100

# Cosines of MiniLM: unrelated texts reach the first, and a restatement is this much above it.
UNRELATED_SIMILARITY, SIMILARITY_RANGE = 0.1, 0.5
RELEVANT = 0.3  # Worth listing.
STRONG = 0.6  # Worth mentioning unasked.
CONVINCING_SIMILARITY = 0.42


def mask_sql(terms: tuple[Term, ...]) -> tuple[str, list[Any]]:
    """A bigint with a bit for each term that the row's `lexemes` hold."""
    bits = (
        f"CASE WHEN lexemes @@ %s::tsquery THEN {1 << bit}::bigint ELSE 0 END"
        for bit in range(len(terms))
    )
    return "+".join(bits) or "0::bigint", [term.tsquery for term in terms]


def unpack(masks: NDArray[np.int64], terms: int) -> Flags:
    """A row for each mask, and a column for each term."""
    octets = masks.astype("<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=terms, bitorder="little").astype(bool)[:, :terms]


@dataclass(frozen=True)
class Weights:
    of_terms: Floats
    of_words: Floats  # Sums to 1, and leaves out joins.

    @classmethod
    def by_rarity(cls, query: Query, holding: NDArray[Any], texts: int) -> "Weights":
        """`holding` says how many of the texts hold each term."""
        texts = max(texts, LEAST_TEXTS, int(holding.max(initial=0)))
        holding = np.maximum(holding, 1)
        rarity = np.log1p((texts - holding + 0.5) / (holding + 0.5))
        is_join = np.array([term.is_join for term in query.terms], bool)
        trust = np.array([GUESS_WEIGHT if term.is_guess else 1 for term in query.terms])
        words = np.where(is_join, 0, rarity)
        return cls(rarity * trust * np.where(is_join, JOIN_WEIGHT, 1), words / (words.sum() or 1))

    def score(self, held: NDArray[Any], relative_lengths: Floats) -> Floats:
        """`held` has a row for each text: whether, or how often, it holds each term."""
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * relative_lengths)
        if held.dtype == bool:
            return np.asarray((held @ self.of_terms) * (SATURATION + 1) / (1 + damping))
        return np.asarray((held * (SATURATION + 1) / (held + damping[:, None])) @ self.of_terms)

    def coverage(self, held: Flags) -> Floats:
        """From 0 to 1: how much of the query each text holds, rare words counting for more."""
        return held @ self.of_words


def relevance(coverage: float, similarity: float | None) -> float:
    """From 0 to 1, and comparable between queries. See RELEVANT and STRONG."""
    if similarity is None:
        return coverage
    meaning = min(max((similarity - UNRELATED_SIMILARITY) / SIMILARITY_RANGE, 0), 1)
    return max(0.6 * coverage, 0.6 * meaning, 0.5 * (coverage + meaning))


def beats_chance(coverage: float, similarity: float | None, texts: int) -> bool:
    """The more texts there are, the nearer the best of them comes to any query by luck."""
    luck = min(0.25 + 0.04 * math.log(max(texts, 1)), 0.65)
    if similarity is None:
        return coverage >= luck / 2
    return similarity >= CONVINCING_SIMILARITY or coverage + similarity >= luck
