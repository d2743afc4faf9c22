"""Reads many sessions' messages for what no index can answer, newest first and for a set time."""

import time
from collections.abc import Iterator

from django.db.models import QuerySet

from backend.archive.messages import BATCH_BYTES
from backend.archive.models import Message, Session
from backend.common.database import any_of

SCAN_SECONDS = 10
SESSIONS_A_BATCH = 25
SESSIONS_AT_MOST = 50_000


class OutOfTime(Exception):
    pass


class Scan:
    def __init__(self, sessions: QuerySet[Session]) -> None:
        self._deadline = time.monotonic() + SCAN_SECONDS
        ids = sessions.order_by("-last_activity_at").values_list("id", flat=True)
        found = list(ids[:SESSIONS_AT_MOST])
        self.batches = [
            found[start : start + SESSIONS_A_BATCH]
            for start in range(0, len(found), SESSIONS_A_BATCH)
        ]

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime

    def read(self, messages: QuerySet[Message]) -> Iterator[Message]:
        """`messages` are of one batch of sessions."""
        sizes = list(messages.order_by("-at", "-position").values_list("id", "size"))
        ids, total = [], 0
        for message_id, size in sizes:
            ids.append(message_id)
            total += size
            if total >= BATCH_BYTES or message_id == sizes[-1][0]:
                self.check_time()
                yield from messages.filter(any_of("id", ids, "uuid")).order_by("-at", "-position")
                ids, total = [], 0
