"""Active time: the gaps between a session's messages, but for those long enough to be a break."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from backend.archive.models import Message, Session
from backend.insights.usage.models import Activity

BREAK = timedelta(minutes=5)


def half_hour(at: datetime) -> datetime:
    return at.replace(minute=at.minute // 30 * 30, second=0, microsecond=0)


def active_seconds(times: Iterable[datetime]) -> dict[datetime, int]:
    """A half hour with a single message is listed too, so that its session counts on that day."""
    ordered = sorted(times)
    slots = dict.fromkeys(map(half_hour, ordered), timedelta())
    for before, after in pairwise(ordered):
        if after - before <= BREAK:
            slots[half_hour(after)] += after - before
    return {start: round(length.total_seconds()) for start, length in slots.items()}


def activity_of(session: Session) -> list[Activity]:
    if not session.entry_count:
        return []
    own = Message.objects.filter(session=session, copied=False)
    times = list(own.exclude(at=None).values_list("at", flat=True).distinct())
    slots = active_seconds(at for at in times or [session.started_at] if at)
    return [
        Activity(
            organization_id=session.organization_id,
            session=session,
            start=start,
            seconds=0 if session.is_subagent else seconds,  # Its parent was waiting for it.
        )
        for start, seconds in slots.items()
    ]
