"""Applies a finder's edits through any layers of JSON, touching no other byte."""

import math
from collections.abc import Iterable, Iterator, Sequence

from hooks_installer.redaction.escapes import Unescaped, windows
from hooks_installer.redaction.finder import Edit, Finder
from hooks_installer.redaction.patterns import compiled
from hooks_installer.redaction.rules import KEY_HEADER

# JSON in a string in JSON, and so on. Real transcripts reach four.
ESCAPE_MAX_DEPTH = 8
# A replacement can complete a new match beside it, so changed text is read again.
MAX_PASSES = 4
# A longer value is a document, which its field's name says nothing about.
NAMED_VALUE_MAX_BYTES = 8192

_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_PUNCTUATION = r"[\s,:{}\[\]]"
# Made of JSON's tokens. Unlike a parser, this allocates nothing and accepts any depth.
_TOKENS = rf"(?:\xef\xbb\xbf)?(?:{_STRING}|{_PUNCTUATION}|{_NUMBER}|true|false|null|NaN|Infinity)*"
_JSON = compiled(_TOKENS, any_bytes=True)
_JSON_DOCUMENT = compiled(rf"\s*[{{\[]{_TOKENS}", any_bytes=True)
_JSON_LINE = compiled(rf"\n[{{\[]{_TOKENS}(?:\n|$)".replace(r"[\s,", r"[ \t\r,"), any_bytes=True)
_WHOLE_TOKENS = compiled(rf'(?:{_STRING}|[^"]*{_PUNCTUATION})*', any_bytes=True)
_SCALAR = compiled(rf"{_STRING}|{_NUMBER}", any_bytes=True)
_FIELD_VALUE = compiled(rf"\s*:\s*({_STRING}|{_NUMBER})", any_bytes=True)
_OPEN_KEY = compiled(rf'{KEY_HEADER}(?:\\[rn])*"$', any_bytes=True)
_KEY_LINE = compiled(
    r'\s*,\s*"([-+ \t]*[A-Za-z0-9+/=]*|.?[\w-]+: [^"\\]*)(?:\\[rn])*"', any_bytes=True
)


class TooManySecrets(Exception):
    """Past the caller's own limit."""


class Redactor:
    """`patterns` are RE2 expressions, and `values` exact texts, to hide beside the built-in kinds.

    Both methods return the result and the number of secrets replaced. They keep the number of
    lines, and leave redacted text as it is.
    """

    def __init__(
        self, patterns: Sequence[str] = (), values: Sequence[str] = (), builtin: bool = True
    ) -> None:
        self._finder = Finder(patterns, values, builtin)

    def records(self, data: bytes, max_secrets: float = math.inf) -> tuple[bytes, int]:
        """Redacts JSON lines, a JSON document, plain text or any mixture. JSON stays valid."""
        pieces: list[bytes | memoryview] = []
        view = memoryview(data)
        copied = position = total = 0
        while hit := self._finder.suspect(data, position, len(data)):
            start = max(position, data.rfind(b"\n", position, hit[0]) + 1)
            position = data.find(b"\n", hit[0]) + 1 or len(data)
            is_json = bool(_JSON.fullmatch(data, start, position))
            if not is_json:
                following = _JSON_LINE.search(data, position - 1)
                position = following.start() + 1 if following else len(data)
            elif data.find(b"PRIVATE KEY", start, position) >= 0:
                position = _JSON.match(data, start).end()  # Its lines may be items of an array.
                position = position if position == len(data) else data.rfind(b"\n", 0, position) + 1
            redacted, count = self._settle(data[start:position], is_json, max_secrets - total)
            if count:
                pieces += [view[copied:start], redacted]
                copied, total = position, total + count
        if not total:
            return data, 0
        return b"".join(piece for piece in [*pieces, view[copied:]] if piece), total

    def text(self, text: str) -> tuple[str, int]:
        data = text.encode(errors="surrogatepass")
        redacted, count = self._settle(data, bool(_JSON_DOCUMENT.fullmatch(data)), math.inf)
        return (redacted.decode(errors="surrogatepass") if count else text), count

    def _settle(self, data: bytes, is_json: bool, max_secrets: float) -> tuple[bytes, int]:
        total = 0
        for _ in range(MAX_PASSES):
            found = (self._in_json if is_json else self._in_plain)(data, 0)
            edits = _merged(_at_most(max_secrets - total, found))
            if not edits:
                break
            data, total = _apply(data, edits), total + len(edits)
        return data, total

    def _in_plain(self, text: bytes, depth: int) -> Iterator[Edit]:
        if self._finder.suspect(text, 0, len(text)):
            yield from (edit for _, edit in self._finder.matches(text))
            if b"\\" in text:
                yield from self._in_escaped(text, 0, len(text), depth, is_string=False)

    def _in_json(self, data: bytes, depth: int) -> Iterator[Edit]:
        position = 0
        while hit := self._finder.suspect(data, position, len(data)):
            position = _WHOLE_TOKENS.match(data, position, hit[0]).end()
            while position < max(hit[1], hit[0] + 1):
                scalar = _SCALAR.search(data, position)
                if scalar is None:
                    return
                start, position = scalar.span()
                yield from self._in_scalar(data, start, position, depth)

    def _in_scalar(self, data: bytes, start: int, end: int, depth: int) -> Iterator[Edit]:
        if data[start] != ord('"'):
            for _, edit in self._finder.matches(data[start:end]):
                yield Edit(start, end, b'"%s"' % edit.replacement)
            return
        yield from self._in_escaped(data, start + 1, end - 1, depth, is_string=True)
        if value := _FIELD_VALUE.match(data, end, end + NAMED_VALUE_MAX_BYTES):
            yield from self._in_field(data, start, end, *value.span(1))
        elif _OPEN_KEY.search(data[max(start, end - 100) : end]):
            while line := _KEY_LINE.match(data, end):
                end = line.end()
                if len(line.group(1)) > 1:
                    yield Edit(line.start(1), line.end(1), b"[REDACTED:private-key]")

    def _in_field(
        self, data: bytes, name_start: int, name_end: int, start: int, end: int
    ) -> Iterator[Edit]:
        """A value that only its name shows to be a secret, as in `"password": "…"`."""
        name = Unescaped(data[name_start:name_end]).text + data[name_end:start]
        value = data[start:end].replace(b"\\/", b"//")
        for revealed_at, edit in self._finder.matches(name + value):
            if revealed_at < name_end - name_start - 1 and edit.end > len(name) + 1:
                if not value.startswith(b'"'):
                    yield Edit(start, end, b'"%s"' % edit.replacement)
                elif b"[REDACTED:" not in value:
                    first = start + max(1, edit.start - len(name))
                    clean_cut = b"\\" not in data[start:first]
                    yield Edit(first if clean_cut else start + 1, end - 1, edit.replacement)

    def _in_escaped(
        self, data: bytes, start: int, end: int, depth: int, *, is_string: bool
    ) -> Iterator[Edit]:
        if depth >= ESCAPE_MAX_DEPTH:
            return
        for first, last in windows(data, start, end):
            if not self._finder.suspect(data, first, last):
                continue
            decoded = Unescaped(data[first:last])
            if not is_string and len(decoded.text) == last - first:
                continue
            search = self._in_json if _JSON_DOCUMENT.fullmatch(decoded.text) else self._in_plain
            for edit in search(decoded.text, depth + 1):
                yield Edit(
                    first + decoded.raw_offset(edit.start),
                    first + decoded.raw_offset(edit.end),
                    edit.replacement.replace(b"\\", b"\\\\").replace(b'"', b'\\"'),
                )


def _at_most(limit: float, edits: Iterable[Edit]) -> Iterator[Edit]:
    for count, edit in enumerate(edits, 1):
        if count > limit:
            raise TooManySecrets
        yield edit


def _merged(edits: Iterable[Edit]) -> list[Edit]:
    merged: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: edit.start):
        if merged and edit.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(edit.end, merged[-1].end))
        elif edit.start < edit.end:
            merged.append(edit)
    return merged


def _apply(data: bytes, edits: list[Edit]) -> bytes:
    view = memoryview(data)
    pieces: list[bytes | memoryview] = []
    copied = 0
    for start, end, replacement in edits:
        pieces += [view[copied:start], replacement, b"\n" * data.count(b"\n", start, end)]
        copied = end
    return b"".join([*pieces, view[copied:]])
