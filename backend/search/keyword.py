"""Scores the passages of a scope by a query's words, with its typos mended and phrases kept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backend.search import phrases, postings, spelling
from backend.search.passages import Source
from backend.search.postings import Postings
from backend.search.query import Query
from backend.search.scope import Scope
from backend.search.scoring import Flags, Floats, Weights

TYPICAL_PASSAGE_LEXEMES = 80
# What was said tells more of a session than what it happened to read.
SOURCE_WEIGHTS = {
    Source.TITLE: 1.0,
    Source.USER: 1.0,
    Source.ASSISTANT: 1.0,
    Source.NOTE: 0.9,
    Source.CALL: 0.9,
    Source.OUTPUT: 0.9,
    Source.FILE: 0.8,
    Source.CONTEXT: 0.7,
}
_ENOUGH_PHRASES = 200
_WHOLE = 0.999


@dataclass(frozen=True)
class Matches:
    query: Query  # As it was run, with any guesses.
    postings: Postings
    weights: Weights
    quoted: Flags | None  # For each passage, whether it holds a phrase; None if none is required.

    @cached_property
    def scores(self) -> Floats:
        rows = self.postings.rows
        by_source = np.array([SOURCE_WEIGHTS[source] for source in Source])[rows["source"]]
        lengths = rows["length"] / TYPICAL_PASSAGE_LEXEMES
        return np.asarray(self.weights.score(self.postings.held, lengths) * by_source)

    @cached_property
    def coverage(self) -> Floats:
        return self.weights.coverage(self.postings.held)

    @cached_property
    def eligible(self) -> Flags:
        """The passages that may stand as a result's evidence."""
        if self.quoted is not None:
            return self.quoted
        return self.coverage > (_WHOLE if self.query.is_name else 0)


def match(scope: Scope, query: Query) -> Matches:
    found = postings.find(scope, query)
    unknown = [term for term, count in zip(query.terms, found.holding, strict=True) if not count]
    if not query.is_one_phrase and (guesses := spelling.guess(scope, unknown, query.unfinished)):
        query = query.guessing({term: (lexeme,) for term, lexeme in guesses.items()})
        found = postings.find(scope, query)
    weights = Weights.by_rarity(query, found.holding, scope.entries)
    found = found.without_copies()
    return Matches(query, found, weights, _quoted(scope, query, found))


def _quoted(scope: Scope, query: Query, found: Postings) -> Flags | None:
    """A session must hold every phrase. If none does, other words are still worth a try."""
    if not query.phrases:
        return None
    each = [phrases.passages_with(scope, phrase, _ENOUGH_PHRASES) for phrase in query.phrases]
    sessions = set.intersection(*({part.holders[at].id for at in part.holder} for part in each))
    if not sessions and not query.is_one_phrase:
        return None
    has_all = np.array([holder.id in sessions for holder in found.holders], bool)
    ids = np.concatenate([part.rows["id"] for part in each])
    return np.asarray(np.isin(found.rows["id"], ids) & has_all[found.holder])
