"""What one agent has been shown since its context last began."""

import marshal
from zlib import crc32

# About 400,000 tokens. It bounds the time that a hook spends looking back.
WINDOW_MAX_LINES = 40_000
# Calls come in batches, so "straight away" reaches a few results back.
RECENT_RESULTS = 3

# Its name in a notice, the files read, its first line's number (or 0), and a hash of each line.
Source = tuple[str, tuple[str, ...], int, list[int]]


def fingerprint(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))


class Window:
    __slots__ = ("recent", "sources")

    def __init__(self, saved: bytes = b"") -> None:
        self.sources: list[Source]
        self.recent: list[int | None]  # The calls whose results were shortened.
        self.sources, self.recent = marshal.loads(saved) if saved else ([], [])

    def saved(self) -> bytes:
        return marshal.dumps((self.sources, self.recent))

    def note_result(self, shortened_call: int | None) -> None:
        self.recent = [*self.recent, shortened_call][-RECENT_RESULTS:]

    def add(self, *sources: Source) -> None:
        self.sources += sources
        excess = sum(len(hashes) for _, _, _, hashes in self.sources) - WINDOW_MAX_LINES
        while excess > 0 and len(self.sources) > 1:
            excess -= len(self.sources.pop(0)[3])
