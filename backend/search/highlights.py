"""Chooses the few words of a text that best show why it matched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from backend.common.text import storable
from backend.search import tokens
from backend.search.query import Query

HIGHLIGHT_CHARS = 200
# More of one text is never looked through for a highlight.
_TEXT_MAX_CHARS = 200_000
_WORD = re.compile(
    rf"[{tokens.UNSPACED}]+|(?:[^\W{tokens.UNSPACED}]|[\u0300-\u036f]|(?<=\w)[.-](?=\w))+"
)
_UNSPACED = re.compile(f"[{tokens.UNSPACED}]")
_UNSEEN = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\n *\d+[\t→]|[\x00-\x1f\x7f]")


@dataclass(frozen=True)
class _Match:
    start: int
    end: int
    terms: frozenset[int]


@dataclass(frozen=True)
class Excerpt:
    text: str  # One line of plain text.
    matches: tuple[tuple[int, int], ...] = ()  # Offsets into it.
    _source: tuple[str, Sequence[_Match], Sequence[float]] = field(default=("", (), ()), repr=False)

    def shortened(self, max_chars: int) -> "Excerpt":
        return self if len(self.text) <= max_chars else _cut(*self._source, max_chars)

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The text in order, with whether each piece is a match."""
        position = 0
        for start, end in self.matches:
            yield self.text[position:start], False
            yield self.text[start:end], True
            position = end
        yield self.text[position:], False


def excerpt(
    text: str, query: Query, max_chars: int = HIGHLIGHT_CHARS, weights: Sequence[float] = ()
) -> Excerpt:
    """`weights` are those of the query's terms; without them, longer terms count for more."""
    flat = storable(" ".join(_UNSEEN.sub(" ", text[:_TEXT_MAX_CHARS]).split()))
    weights = weights or [len(term.spelling) for term in query.terms]
    return _cut(flat, list(_matches(flat, query)), weights, max_chars)


def _cut(flat: str, matches: Sequence[_Match], weights: Sequence[float], max_chars: int) -> Excerpt:
    first, last = _densest(matches, max_chars, weights)
    start = max(0, min(first - max(0, max_chars - (last - first)) // 3, len(flat) - max_chars))
    if start and (space := flat.find(" ", start - 1, first)) >= 0:
        start = space + 1
    end = start + max_chars
    if end < len(flat) and (space := flat.rfind(" ", max(last, end - 20), end + 1)) >= 0:
        end = space
    before, after = "…" * (start > 0), "…" * (end < len(flat))
    spans: list[tuple[int, int]] = []
    for match in matches:
        if start <= match.start < end:
            low, high = (at - start + len(before) for at in (match.start, min(match.end, end)))
            if spans and low <= spans[-1][1]:
                low = spans.pop()[0]
            spans.append((low, high))
    return Excerpt(before + flat[start:end] + after, tuple(spans), (flat, matches, weights))


def _matches(text: str, query: Query) -> Iterator[_Match]:
    terms_of: dict[str, set[int]] = {}
    for index, term in enumerate(query.terms):
        for form in term.forms:
            terms_of.setdefault(form, set()).add(index)
    for word in _WORD.finditer(text):
        found = terms_of.keys() & tokens.lexemes_of_word(word[0])
        if found and _UNSPACED.match(word[0]):
            places = (
                _Match(
                    word.start() + at.start(), word.start() + at.end(), frozenset(terms_of[form])
                )
                for form in found
                for at in re.finditer(re.escape(form), word[0])
            )
            yield from sorted(places, key=lambda match: (match.start, match.end))
        elif found:
            yield _Match(*word.span(), frozenset().union(*(terms_of[form] for form in found)))


def _densest(
    matches: Sequence[_Match], max_chars: int, weights: Sequence[float]
) -> tuple[int, int]:
    """The shortest stretch with the greatest weight of different terms."""
    best, place = (0.0, 0), (0, 0)
    for index, first in enumerate(matches[:500]):
        seen, end = set(first.terms), first.end
        for match in matches[index + 1 : index + 40]:
            if match.end - first.start > max_chars:
                break
            if not match.terms <= seen:
                seen, end = seen | match.terms, match.end
        if (worth := (sum(weights[term] for term in sorted(seen)), first.start - end)) > best:
            best, place = worth, (first.start, end)
    return place
