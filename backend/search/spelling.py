"""Guesses what a word that was not found should have been, from what the caller may see."""

from string import ascii_lowercase

from backend.search import tokens
from backend.search.query import Term, any_lexeme
from backend.search.scope import Scope, fetch

# A shorter word is one slip away from too many others.
TYPO_FROM_CHARS = 5
TYPO_MAX_CHARS = 24
MAX_TYPOS = 3
_SAMPLE_PASSAGES = 100


def guess(scope: Scope, unknown: list[Term], unfinished: str = "") -> dict[Term, str]:
    """For each term, the commonest word that is one slip away, or that it is the start of.

    `unfinished` is a word that is still being typed, and is completed however short.
    """
    guesses = {}
    for term in [term for term in unknown if _may_be_mistyped(term, unfinished)][:MAX_TYPOS]:
        lexemes = sorted(set(map(tokens.stem, _slips(term.spelling))))
        condition, params = scope.matching(f"{any_lexeme(lexemes)}|'{term.spelling}':*")
        found = fetch(
            f"""
            SELECT lexeme
            FROM (SELECT lexemes FROM search_passage WHERE {condition} LIMIT {_SAMPLE_PASSAGES}) p,
                unnest(tsvector_to_array(lexemes)) lexeme
            WHERE lexeme = ANY(%s::text[]) OR starts_with(lexeme, %s)
            GROUP BY lexeme ORDER BY count(*) DESC, length(lexeme), lexeme LIMIT 1
            """,
            [*params, lexemes, term.spelling],
        )
        if found and found[0][0] not in term.forms:
            guesses[term] = found[0][0]
    return guesses


def _may_be_mistyped(term: Term, unfinished: str) -> bool:
    word = term.spelling
    is_plain = word.isascii() and word.isalpha() and not term.is_join
    return (
        is_plain and (2 if word == unfinished else TYPO_FROM_CHARS) <= len(word) <= TYPO_MAX_CHARS
    )


def _slips(word: str) -> set[str]:
    """One letter dropped, swapped, changed or added. People rarely get the first one wrong."""
    if len(word) < TYPO_FROM_CHARS:
        return {word}
    slips = {word[1] + word[0] + word[2:]}
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips - {word}
