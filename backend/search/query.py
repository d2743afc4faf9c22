"""What a searcher typed, as terms. Nothing that can be typed is an error."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from backend.search import tokens

# Each term is one bit of a bigint. Later words of a longer query still count for its meaning.
MAX_TERMS = 60
MAX_PHRASES = 4
QUERY_MAX_CHARS = 20_000

_NAME_MAX_WORDS = 4
_QUOTED = re.compile(r'["“„«「]([^"“”„«»「」\n]+)["”“»」]')
_UNSPACED = re.compile(f"[{tokens.UNSPACED}]")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also am an and any are as at be because been before being both
        but by can could d did didn do does doesn doing don each for from had has have he her here
        him his how i if in instead into is isn it its itself just ll m me more most my no nor not
        of off on once or other our out over own re s same she should so some such t than that the
        their them then there these they this those through to too up us ve very was wasn we were
        what when where which while who whom why will with would you your""",
    )
)


@dataclass(frozen=True)
class Term:
    spelling: str
    forms: tuple[str, ...]  # Lexemes, any one of which is a match.
    is_join: bool = False  # It adds to a score, but a text that lacks it has missed nothing.
    is_guess: bool = False  # It stands for a word that was not found.

    @property
    def tsquery(self) -> str:
        return f"({any_lexeme(self.forms)})"


def any_lexeme(lexemes: tuple[str, ...] | list[str]) -> str:
    """No lexeme holds a quote or a backslash."""
    return "|".join(f"'{lexeme}'" for lexeme in lexemes)


@dataclass(frozen=True)
class Query:
    text: str
    terms: tuple[Term, ...]
    phrases: tuple[str, ...] = ()
    is_one_phrase: bool = False
    is_name: bool = False  # One identifier, flag or version, which near misses do not answer.
    unfinished: str = ""  # Its last word, if someone is still typing it.

    @cached_property
    def pairs(self) -> frozenset[str]:
        """Its neighbouring parts, as `tokens.sequence` would hold them."""
        parts = tokens.sequence(self.text).split()[: MAX_TERMS * 2]
        return frozenset(f" {first} {second} " for first, second in pairwise(parts))

    def closeness(self, text: str) -> float:
        """From 0 to 1: how much of the query's word order the text repeats."""
        if not self.pairs:
            return 0
        sequence = tokens.sequence(text)
        return sum(pair in sequence for pair in self.pairs) / len(self.pairs)

    def guessing(self, guesses: dict[Term, tuple[str, ...]]) -> "Query":
        terms = (
            replace(term, forms=guesses[term], is_guess=True) if term in guesses else term
            for term in self.terms
        )
        return replace(self, terms=tuple(terms))


def parse(text: str, *, typing: bool = False) -> Query:
    text = text[:QUERY_MAX_CHARS].strip()
    words = list(tokens.words(text))
    is_one_phrase = bool(words and _QUOTED.fullmatch(text))
    # Errors often quote a path or a name, which the one who pastes them does not insist on.
    phrases = [
        quoted
        for quoted in _QUOTED.findall(text)
        if is_one_phrase or (" " in quoted.strip() and tokens.lexemes(quoted))
    ]
    is_name = (
        len(words) == 1
        and not _UNSPACED.search(text)
        and (len(words[0].parts) > 1 or not words[0].spellings[0].isalpha())
    )
    terms = _terms(words, with_stop_words=is_name) or _terms(words, with_stop_words=True)
    unfinished = words[-1].spellings[-1] if typing and words else ""
    return Query(text, terms, tuple(phrases[:MAX_PHRASES]), is_one_phrase, is_name, unfinished)


def words_of(phrase: str) -> tuple[Term, ...]:
    """The terms that a text with this phrase must hold."""
    terms = _terms(list(tokens.words(phrase)), with_stop_words=True)
    return tuple(term for term in terms if not term.is_join)


def _terms(words: list[tokens.Word], *, with_stop_words: bool) -> tuple[Term, ...]:
    parts: dict[str, Term] = {}
    joins: dict[str, Term] = {}
    for word in words:
        for spelling, part in zip(word.spellings, word.parts, strict=True):
            if with_stop_words or spelling not in _STOP_WORDS:
                # `GitHub` must find `github`, which has no parts.
                parts.setdefault(part, Term(spelling, (part, *word.joins[-1:])))
        joins |= {join: Term(join, (join,), is_join=True) for join in word.joins}
    if not parts:
        return ()
    # `rate limit` should prefer `RateLimit`.
    for before, after in pairwise(words if len(words) <= _NAME_MAX_WORDS else ()):
        ends = before.spellings[-1], after.spellings[0]
        if _STOP_WORDS.isdisjoint(ends) and "".join(ends).isascii():
            join = tokens.join(*ends)
            joins.setdefault(join, Term(join, (join,), is_join=True))
    return (*parts.values(), *(term for join, term in joins.items() if join not in parts))[
        :MAX_TERMS
    ]
