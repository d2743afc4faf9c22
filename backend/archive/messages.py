"""Reads a session's messages in order, in bounded memory."""

from collections.abc import Iterator

from django.db.models import QuerySet

from backend.archive.models import Message
from backend.common.database import any_of

BATCH_BYTES = 2 * 2**20
BATCH_ROWS = 2000


def in_order(messages: QuerySet[Message]) -> Iterator[Message]:
    """`messages` are of one session."""
    ordered, after = messages.order_by("position"), -1
    sizes = ordered.values_list("id", "position", "size")
    while rows := list(sizes.filter(position__gt=after)[:BATCH_ROWS]):
        ids, total, after = [], 0, rows[-1][1]
        for message_id, _, size in rows:
            ids.append(message_id)
            total += size
            if total >= BATCH_BYTES or message_id == rows[-1][0]:
                batch = list(ordered.filter(any_of("id", ids, "uuid")))[::-1]
                ids, total = [], 0
                while batch:  # Lets go of each message once it has been read.
                    yield batch.pop()
