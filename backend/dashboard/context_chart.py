"""How full the model's context was at each turn of a session."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil

from django.db.models import F
from django.utils.safestring import SafeString

from backend.archive.models import Message, Reply, Session
from backend.archive.models.messages import public_message_id
from backend.dashboard import charts
from backend.transcripts.model import Kind

POINTS = 100


@dataclass(frozen=True)
class ContextChart:
    svg: SafeString
    peak: int
    compactions: int


def context_chart(session: Session) -> ContextChart | None:
    """In a long session each point is the highest of several turns."""
    size = F("input_tokens") + F("cache_read_tokens") + F("cache_write_tokens")
    replies = Reply.objects.filter(session=session, total=False, at__isnull=False)
    measured = replies.annotate(size=size).filter(size__gt=0).order_by("at")
    turns = list(measured.values_list("size", "at", "message_id"))
    if len(turns) < 2:
        return None
    step = ceil(len(turns) / POINTS)
    groups = (range(start, min(start + step, len(turns))) for start in range(0, len(turns), step))
    peaks = [max(group, key=lambda turn: turns[turn][0]) for group in groups]
    compactions = Message.objects.filter(session=session, kind=Kind.COMPACTION, at__isnull=False)
    times = [at for _, at, _ in turns if at]
    moments = compactions.values_list("at", flat=True)
    marks = [bisect_left(times, at) // step for at in moments if at]
    sizes, messages = [turns[turn][0] for turn in peaks], [turns[turn][2] for turn in peaks]
    svg = charts.line(
        "Tokens of context by turn",
        [f"#{turn + 1}" for turn in peaks],
        [charts.Series("Context", sizes)],
        links=[f"/messages/{public_message_id(each)}" if each else "" for each in messages],
        marks=sorted(set(marks)),
    )
    return ContextChart(svg, max(sizes), len(marks))
