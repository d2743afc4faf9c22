"""Undoing one layer of JSON escapes, while remembering where each byte came from."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from hooks_installer.redaction.patterns import compiled

# Long text is decoded a window at a time. The overlap is far longer than any secret.
WINDOW_BYTES = 1 << 20
OVERLAP_BYTES = 1 << 16

_ESCAPE = re.compile(
    rb'(\\(?:["\\/bfnrt]|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}))'
)
_WHOLE_ESCAPES = compiled(r"(?s)(?:[^\\]|\\u[0-9a-fA-F]{4}|\\[^u])*", any_bytes=True)


class Unescaped:
    def __init__(self, raw: bytes) -> None:
        self._raw = _ESCAPE.split(raw)  # Plain text and escapes, by turns.
        self._decoded = self._raw.copy()
        self._decoded[1::2] = map(_decode, self._raw[1::2])
        self.text = b"".join(self._decoded)

    def raw_offset(self, offset: int) -> int:
        decoded_starts, raw_starts = self._starts
        piece = bisect_right(decoded_starts, offset) - 1
        return raw_starts[piece] + (0 if piece % 2 else offset - decoded_starts[piece])

    @cached_property
    def _starts(self) -> tuple[list[int], list[int]]:
        return (
            list(accumulate(map(len, self._decoded), initial=0)),
            list(accumulate(map(len, self._raw), initial=0)),
        )


def windows(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Overlapping ranges that cover `start` to `end`, and cut no escape in two."""
    while end - start > WINDOW_BYTES + OVERLAP_BYTES:
        following = _boundary(data, start, WINDOW_BYTES)
        yield start, _boundary(data, following, OVERLAP_BYTES)
        start = following
    yield start, end


def _boundary(data: bytes, start: int, length: int) -> int:
    found: int = _WHOLE_ESCAPES.match(data, start, start + length).end()
    # It stops well short only at a malformed escape, where there is no JSON to keep valid.
    return found if found > start + length - len(r"\u0000") else start + length


@lru_cache(maxsize=4096)
def _decode(escape: bytes) -> bytes:
    character: str = json.loads(b'"' + escape + b'"')
    return character.encode(errors="surrogatepass")
