"""When to fold, and how far."""

from django.conf import settings
from django.db.models import F, Sum
from django.utils import timezone

from backend.archive.models import Message, Reply, Session
from backend.archive.models.messages import CONTEXT_TOKENS
from backend.memory.models import Dag
from backend.transcripts.model import Kind

# For clients that do not say how large their model's window is.
USUAL_WINDOW_TOKENS, LONG_WINDOW_TOKENS = 200_000, 1_000_000
BYTES_A_TOKEN = 4
CONVERSATION = (Kind.USER, Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT)


def seconds_until_idle(session: Session) -> float:
    quiet = (timezone.now() - session.uploaded_at).total_seconds()
    return max(float(settings.LCM_IDLE_SECONDS) - quiet, 0)


def has_compacted(session: Session, dag: Dag) -> bool:
    """Not every client announces it, and none does in a transcript that is imported."""
    new = Message.objects.filter(session=session, revision__gt=dag.revision)
    announced = session.facts.compactions_announced > dag.compactions_seen
    return announced or new.filter(kind=Kind.COMPACTION).exists()


def is_crowded(session: Session, dag: Dag) -> bool:
    """Whether the context is past the threshold: by the last reply's usage, else by size."""
    replies = Reply.objects.filter(session=session, total=False, at__isnull=False)
    sizes = replies.annotate(tokens=CONTEXT_TOKENS + F("output_tokens")).filter(tokens__gt=0)
    tokens = sizes.order_by("-at").values_list("tokens", flat=True).first()
    if tokens is None:
        unfolded = Message.objects.filter(session=session, position__gt=dag.folded_through)
        tokens = unfolded.aggregate(size=Sum("size", default=0))["size"] // BYTES_A_TOKEN
    likely = USUAL_WINDOW_TOKENS if tokens <= USUAL_WINDOW_TOKENS else LONG_WINDOW_TOKENS
    return bool(tokens >= (session.facts.context_window or likely) * settings.LCM_CONTEXT_THRESHOLD)


def last_foldable(session: Session) -> int:
    """The position just before the fresh tail. Reminders and reasoning do not use the tail up."""
    newest = Message.objects.filter(session=session).order_by("-position")
    positions = newest.values_list("position", flat=True)
    if not (count := settings.LCM_FRESH_TAIL_COUNT):
        return next(iter(positions[:1]), -1)
    return next(iter(positions.filter(kind__in=CONVERSATION)[count - 1 : count]), 0) - 1
