"""Rebuilds derived data from the originals. Old rows serve until their successors replace them."""

from django.db import transaction
from django.db.models import QuerySet

from backend.archive import work
from backend.archive.models import Session, Work
from backend.archive.parse import PARSE

REFRESH_SESSIONS_A_STAGE = 2000


def reindex(sessions: QuerySet[Session]) -> int:
    """Parsing again gives every message a new revision, so every later stage redoes it too."""
    count = 0
    for session_id in sessions.values_list("id", flat=True):
        with transaction.atomic():
            kept = Session.objects.filter(id=session_id, is_erased=False)
            for session in kept.select_for_update(no_key=True):
                work.restart(session, PARSE)
                count += 1
    return count


def refresh_outdated() -> None:
    """Owes what an older version of a stage made, or a new stage has not seen."""
    for stage in work.STAGES.values():
        if stage.follows_parsing or stage is PARSE:
            rows = Work.objects.filter(stage=stage.name)
            settled = rows.filter(version=stage.version()) | rows.filter(due_at__isnull=False)
            outdated = Session.objects.filter(revision__gt=0, is_erased=False).exclude(
                id__in=settled.values("session")
            )
            for session in outdated.order_by("-last_activity_at")[:REFRESH_SESSIONS_A_STAGE]:
                with transaction.atomic():
                    if session.lock():
                        work.owe(session, stage, live=False)
