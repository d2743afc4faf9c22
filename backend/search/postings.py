"""Fetches the passages that hold a query's terms, in one scan whose size is bounded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from backend.search import scoring, statistics
from backend.search.models import Lineage
from backend.search.passages import LAST_PROSE
from backend.search.query import Query, Term, words_of
from backend.search.scope import Scope, fetch

# Terms choose passages from the rarest on, until this many are expected. All terms score them.
# Sessions count entries, not passages, so the true numbers are up to twice these.
EXPECTED_TOOL_PASSAGES = 1500
EXPECTED_PROSE_PASSAGES = 3000
MAX_PASSAGES = 40_000
# Guards against a sample that happens to hold almost no prose.
_LEAST_PROSE_SHARE = 0.05

_PACKED = np.dtype(
    [
        *[("id", ">i8"), ("digest", ">i8"), ("mask", ">i8")],
        *[("length", ">i4"), ("source", ">i2"), ("lineage", ">i2")],
    ]
)


@dataclass(frozen=True)
class Holder:
    id: UUID
    root_id: UUID
    messages: int


@dataclass(frozen=True)
class Postings:
    holders: list[Holder]  # Sessions; an original comes before its forks.
    holder: NDArray[np.int64]  # For each passage, an index into them.
    rows: NDArray[Any]  # For each passage, the fields of _PACKED.
    held: scoring.Flags  # For each passage, which terms it holds.
    holding: scoring.Floats  # For each term, how many passages in the scope hold it.

    @property
    def is_prose(self) -> scoring.Flags:
        return np.asarray(self.rows["source"] <= LAST_PROSE)

    def only(self, kept: scoring.Flags) -> "Postings":
        return replace(self, holder=self.holder[kept], rows=self.rows[kept], held=self.held[kept])

    def without_copies(self) -> "Postings":
        """What a fork repeats counts only for the first session in the scope that holds it."""
        order = np.lexsort((self.holder, self.rows["lineage"], self.rows["digest"]))
        digests, repeated = self.rows["digest"][order], np.zeros(len(order), bool)
        repeated[order[1:]] = digests[1:] == digests[:-1]
        return self.only(~repeated | (self.rows["lineage"] == Lineage.UNRELATED))


def find(scope: Scope, query: Query, *, every_word: bool = False) -> Postings:
    words = [term for term in query.terms if not term.is_join]
    shares = _shares(scope, query)
    expected = np.array([shares[term] * scope.entries for term in query.terms])
    if every_word:
        choice = (_all(words), "")
    else:
        prose = max(shares[_prose_mark(scope)], _LEAST_PROSE_SHARE)
        budgets = EXPECTED_TOOL_PASSAGES, EXPECTED_PROSE_PASSAGES / prose
        choice = (_rarest(query, expected, budgets[0]), _rarest(query, expected, budgets[1]))
    mask, mask_params = scoring.mask_sql(query.terms)
    condition, params = scope.matching(*choice)
    sessions = fetch(
        f"""
        SELECT session.id, root_id, message_count, packed FROM (
            SELECT session_id, string_agg(packed, '') AS packed FROM (
                SELECT session_id, int8send(id) || int8send(digest) || int8send({mask})
                    || int4send(length(lexemes)) || int2send(source) || int2send(lineage) AS packed
                FROM search_passage WHERE {condition} LIMIT {MAX_PASSAGES}
            ) passage GROUP BY session_id
        ) found JOIN archive_session session ON session.id = session_id
        ORDER BY forked_from <> '', agent_id <> '', last_activity_at, source_id
        """,
        [*mask_params, *params],
    )
    rows = np.frombuffer(b"".join(session[3] for session in sessions), _PACKED)
    counts = [len(session[3]) // _PACKED.itemsize for session in sessions]
    held = scoring.unpack(rows["mask"], len(query.terms))
    counted = held.sum(axis=0)
    return Postings(
        [Holder(*session[:3]) for session in sessions],
        np.repeat(np.arange(len(sessions)), counts),
        rows,
        held,
        # A term that the caller has not seen must not weigh by what others have.
        np.where(counted > 0, np.maximum(counted, expected), 0),
    )


def _prose_mark(scope: Scope) -> Term:
    return Term("", (statistics.mark(scope.organization_id, prose=True),))


def _shares(scope: Scope, query: Query) -> dict[Term, float]:
    terms = (*query.terms, _prose_mark(scope))
    forms = [form for term in terms for form in term.forms]
    known = {} if scope.is_narrow else statistics.shares(scope.organization_id, forms)
    return {term: max(known.get(form, 0) for form in term.forms) for term in terms}


def _all(terms: Sequence[Term]) -> str:
    return "&".join(term.tsquery for term in terms)


def _rarest(query: Query, expected: scoring.Floats, budget: float) -> str:
    """Any of the rarest terms; or the next two together, in case those were the query's slips."""
    order = np.argsort(expected, kind="stable")
    affordable = int(np.searchsorted(np.cumsum(expected[order]), budget, side="right"))
    terms = [query.terms[index] for index in order]
    rest = [term for term in terms[affordable:] if not term.is_join]
    has_word = any(not term.is_join for term in terms[:affordable])
    together = [_all(rest[:2])] if len(rest) > 1 or (rest and not has_word) else []
    together += (_all(words_of(phrase)) for phrase in query.phrases)
    return "|".join([*(term.tsquery for term in terms[:affordable]), *together])
