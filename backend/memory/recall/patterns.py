"""Regex search. No index can answer it, so it reads the newest sessions first, for a set time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import re2
from django.db.models import QuerySet

from backend.archive.messages import BATCH_BYTES
from backend.archive.models import Message, Session
from backend.common.database import any_of
from backend.common.errors import Problem
from backend.common.text import one_line
from backend.memory.extractive.prose import printable
from backend.memory.models import Summary

SCAN_SECONDS = 10
SESSIONS_A_BATCH = 25
SESSIONS_AT_MOST = 50_000
PROGRAM_MAX_BYTES = 2**20
# RE2 is linear in the text, but also in the pattern; the clock is read between windows.
WINDOW_BYTES, OVERLAP_BYTES = 64 * 1024, 2048
MATCHES_COUNTED = 5
SNIPPET_CHARS, LEAD_IN_BYTES = 240, 70


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Found:
    snippet: str
    matches: int


class Scan:
    def __init__(self, pattern: str) -> None:
        options = re2.Options()
        options.max_mem, options.log_errors, options.never_capture = PROGRAM_MAX_BYTES, False, True
        try:
            self._regex = re2.compile(f"(?m){pattern}".encode(), options)
        except re2.error as error:
            cause = one_line(error.args[0].decode(errors="replace"), 200)
            raise Problem(
                f"That is not RE2 syntax, which has no lookaround or backreference: {cause}.",
                code="bad_regex",
            ) from None
        self._deadline = time.monotonic() + SCAN_SECONDS

    def find(self, text: str) -> Found | None:
        data = text.encode(errors="replace")
        spans: dict[int, int] = {}
        for start in range(0, len(data), WINDOW_BYTES):
            self._check_time()
            end = min(start + WINDOW_BYTES + OVERLAP_BYTES, len(data))
            for match in self._regex.finditer(data, start, end):
                spans.setdefault(*match.span())
                if len(spans) == MATCHES_COUNTED:
                    return Found(_around(data, min(spans)), len(spans))
        return Found(_around(data, min(spans)), len(spans)) if spans else None

    def messages(self, sessions: QuerySet[Session], wanted: QuerySet[Message]) -> Iterator[Message]:
        for batch in self._batches(sessions):
            ordered = wanted.filter(session__in=batch).order_by("-at", "-position")
            sizes = list(ordered.values_list("id", "size"))
            ids, total = [], 0
            for message_id, size in sizes:
                ids.append(message_id)
                total += size
                if total >= BATCH_BYTES or message_id == sizes[-1][0]:
                    yield from ordered.filter(any_of("id", ids, "uuid"))
                    ids, total = [], 0

    def summaries(
        self, sessions: QuerySet[Session], wanted: QuerySet[Summary]
    ) -> Iterator[Summary]:
        for batch in self._batches(sessions.filter(dag__folded_count__gt=0)):
            yield from wanted.filter(session__in=batch).order_by("-ended_at", "depth")

    def _batches(self, sessions: QuerySet[Session]) -> Iterator[list[object]]:
        newest = sessions.order_by("-last_activity_at").values_list("id", flat=True)
        ids: list[object] = list(newest[:SESSIONS_AT_MOST])
        for start in range(0, len(ids), SESSIONS_A_BATCH):
            self._check_time()
            yield ids[start : start + SESSIONS_A_BATCH]

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime


def _around(data: bytes, at: int) -> str:
    start = max(at - LEAD_IN_BYTES, 0)
    text = data[start : start + SNIPPET_CHARS * 8].decode(errors="ignore")
    return "…" * bool(start) + one_line(printable(text), SNIPPET_CHARS)
