"""Turns text into lexemes, for documents and queries alike.

Postgres's own parser keeps identifiers and paths whole, drops `<T>` as markup, and takes unspaced
Chinese for one word. Here `parseTokens` gives the parts `pars` and `token`, and the join
`parsetoken`, so that any part of a name finds it and the whole name finds it first.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import Stemmer

LEXEME_MAX_CHARS = 64
COMMIT_PREFIX_CHARS = 7
_CACHED_WORDS = 2**17
_CACHED_WORD_MAX_BYTES = 200

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose words no space sets apart.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
)
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_NAME = re.compile(r"[\w.-]+")
_PIECE = re.compile(r"[^\W_]+")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[^\W\dA-Z]+|[A-Z]+(?![^\W\dA-Z])|\d+")
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}")
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ß": "ss"}
    | {"Ø": "O", "Ł": "L", "Đ": "D", "Æ": "Ae", "Œ": "Oe"}
)
_SEPARATORS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_.-" else 32 for byte in range(256)
)
# Line numbers of a listing, colour codes, and the escapes of text that was stored as JSON.
_NOISE = (
    re.compile(rb"\n *\d+(?:\t|\xe2\x86\x92)"),
    re.compile(rb"\x1b\[[\d;]*m"),
    re.compile(rb"\\n(?:\\[nt])*(?![a-z]{1,12}[\\.]\w)"),
)


class Word(NamedTuple):
    """What one run of letters, digits and `_.-` holds."""

    spellings: tuple[str, ...]  # Its parts in lower case, without accents.
    parts: tuple[str, ...]  # Their stems.
    joins: tuple[str, ...]  # Each pair of neighbouring parts, then the whole name.
    extras: tuple[str, ...]  # Indexed so that a shorter query finds it, but never asked for.


class _Stemmer(threading.local):
    def __init__(self) -> None:
        self.stem = Stemmer.Stemmer("english", 0).stemWord


_stemmer = _Stemmer()


def stem(spelling: str) -> str:
    spelling = spelling[:LEXEME_MAX_CHARS]
    return _stemmer.stem(spelling) if spelling.isalpha() else spelling


def join(*spellings: str) -> str:
    """A dot stays between numbers, or 1.12 would be 11.2."""
    joined = spellings[0]
    for spelling in spellings[1:]:
        joined += f".{spelling}" if joined[-1].isdigit() and spelling[0].isdigit() else spelling
    return stem(joined)


@lru_cache(maxsize=2**15)
def _split(piece: str) -> tuple[str, ...]:
    """Hashes, keys and the like stay whole, as their parts would match anything."""
    parts = _PART.findall(piece)
    if len(parts) > 1 and not piece.isalpha():
        is_random = len(parts) > 2 and len(piece) < 2.5 * len(parts)
        if is_random or _HEX.fullmatch(piece):
            parts = [piece]
    return tuple(part.casefold() for part in parts)


def _analyse_name(name: str) -> Word:
    spellings = tuple(chain.from_iterable(map(_split, _PIECE.findall(name[:1000]))))
    joins = [join(*pair) for pair in pairwise(spellings)]
    if len(spellings) > 2:
        joins.append(join(*spellings))
    commits = (s[:COMMIT_PREFIX_CHARS] for s in spellings if len(s) > 7 and _HEX.fullmatch(s))
    return Word(spellings, tuple(map(stem, spellings)), tuple(joins), tuple(commits))


def _analyse_unspaced(run: str) -> Word:
    pairs = tuple(map("".join, pairwise(run))) or (run,)
    return Word(pairs, pairs, (), tuple(run))


def analyse(text: str) -> Iterator[Word]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_ACCENTS))
    for index, run in enumerate(_UNSPACED_RUN.split(text)):
        if index % 2:
            yield _analyse_unspaced(run)
        else:
            yield from (word for word in map(_analyse_name, _NAME.findall(run)) if word.parts)


class _Lexemes(dict[bytes, tuple[str, ...]]):
    """Nearly every word has been seen before, so indexing is mostly lookups made in C."""

    def __missing__(self, chunk: bytes) -> tuple[str, ...]:
        text = chunk.decode()
        if chunk.isalpha() and chunk.islower():
            found: tuple[str, ...] = (stem(text),)
        else:
            found = tuple(x for w in analyse(text) for x in (*w.parts, *w.joins, *w.extras))
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(chunk) <= _CACHED_WORD_MAX_BYTES:
            self[chunk] = found
        return found


_lexemes = _Lexemes()


def _chunks(text: str) -> list[bytes]:
    data = text.encode(errors="replace")
    for noise in _NOISE:
        data = noise.sub(b" ", data)
    return data.translate(_SEPARATORS).split()


def lexemes(text: str) -> set[str]:
    return set(chain.from_iterable(map(_lexemes.__getitem__, set(_chunks(text)))))


def lexemes_of_word(word: str) -> tuple[str, ...]:
    return _lexemes[word.encode()]


def words(text: str) -> Iterator[Word]:
    return analyse(b" ".join(_chunks(text)).decode())


@lru_cache(maxsize=2**15)
def _parts(chunk: bytes) -> str:
    return "".join(f"{part} " for word in analyse(chunk.decode()) for part in word.parts)


def sequence(text: str) -> str:
    """The parts in order between spaces. A text holds a phrase if it holds its sequence."""
    return " " + "".join(map(_parts, _chunks(text)))
