"""Turns text into lexemes, for documents and queries alike.

Postgres's own parser keeps identifiers and paths whole, drops `<T>` as markup, and takes unspaced
Chinese for one word. Here `parseTokens` gives the parts `pars` and `token`, and the join
`parsetoken`, so that any part of a name finds it and the whole name finds it first.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain, pairwise
from typing import NamedTuple

import Stemmer

LEXEME_MAX_CHARS = 64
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
_COMMIT = re.compile(r"\b([0-9a-f]{7})[0-9a-f]{3,33}\b")  # Gives its short form.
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


@lru_cache(maxsize=2**16)
def stem(spelling: str) -> str:
    spelling = spelling[:LEXEME_MAX_CHARS]
    return _stemmer.stem(spelling) if spelling.isalpha() else spelling


def _glue(first: str, second: str) -> str:
    """A dot stays between numbers, or 1.12 would be 11.2."""
    return f"{first}.{second}" if first[-1].isdigit() and second[0].isdigit() else first + second


@lru_cache(maxsize=2**16)
def join(first: str, second: str) -> str:
    return stem(_glue(first, second))


@lru_cache(maxsize=2**15)
def _split(piece: str) -> tuple[str, ...]:
    """Hashes, keys and the like stay whole, as their parts would match anything."""
    parts = _PART.findall(piece)
    if len(parts) > 1 and not piece.isalpha():
        is_random = len(parts) > 2 and len(piece) < 2.5 * len(parts)
        if is_random or _HEX.fullmatch(piece):
            parts = [piece]
    return tuple(part.casefold() for part in parts)


def _spellings(name: str) -> Iterator[str]:
    return chain.from_iterable(map(_split, _PIECE.findall(name[:1000])))


def _analyse_name(name: str) -> Word:
    spellings = tuple(_spellings(name))
    joins = tuple(map(join, spellings, spellings[1:]))
    if len(spellings) > 2:
        joins += (stem(reduce(_glue, spellings)),)
    return Word(spellings, tuple(map(stem, spellings)), joins, tuple(_COMMIT.findall(name)))


def _analyse_unspaced(run: str) -> Word:
    pairs = tuple(map("".join, pairwise(run))) or (run,)
    return Word(pairs, pairs, (), tuple(run))


def _analyse(chunk: bytes) -> Iterable[Word]:
    text = chunk.decode()
    return (_analyse_name(text),) if text.isascii() else _analyse_any_script(text)


def _analyse_any_script(text: str) -> Iterator[Word]:
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_ACCENTS))
    for index, run in enumerate(_UNSPACED_RUN.split(text)):
        if index % 2:
            yield _analyse_unspaced(run)
        else:
            yield from map(_analyse_name, _NAME.findall(run))


class _Lexemes(dict[bytes, tuple[str, ...]]):
    """Nearly every word has been seen before, so indexing is mostly lookups made in C."""

    def __missing__(self, chunk: bytes) -> Sequence[str]:
        found: list[str] = []
        if chunk.isdigit() or (chunk.isalpha() and chunk.islower()):
            found.append(stem(chunk.decode()))
        else:
            for word in _analyse(chunk):
                found += word.parts + word.joins + word.extras
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(chunk) <= _CACHED_WORD_MAX_BYTES:
            self[chunk] = tuple(found)
        return found


_lexemes = _Lexemes()


def _chunks(text: str) -> list[bytes]:
    data = text.encode(errors="replace")
    for noise in _NOISE:
        data = noise.sub(b" ", data)
    return data.translate(_SEPARATORS).split()


def lexemes(text: str) -> set[str]:
    return set(chain.from_iterable(map(_lexemes.__getitem__, set(_chunks(text)))))


def lexemes_of_word(word: str) -> Sequence[str]:
    return _lexemes[word.encode()]


def words(text: str) -> Iterator[Word]:
    return (word for chunk in _chunks(text) for word in _analyse(chunk) if word.parts)


@lru_cache(maxsize=2**15)
def _parts(chunk: bytes) -> str:
    if chunk.isascii():  # Most of the time of an analysis goes on joins, which are not needed.
        return "".join([f"{stem(spelling)} " for spelling in _spellings(chunk.decode())])
    return "".join(f"{part} " for word in _analyse(chunk) for part in word.parts)


def sequence(text: str) -> str:
    """The parts in order between spaces. A text holds a phrase if it holds its sequence."""
    return " " + "".join(map(_parts, _chunks(text)))
