"""Erases sessions that have been idle for longer than their organization keeps them."""

from datetime import datetime, timedelta
from typing import TypedDict

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import Member, Organization
from backend.accounts.people import require_admin
from backend.archive import work
from backend.archive.erasure import erase_sessions
from backend.archive.models import Session

RETENTION_MAX_DAYS = 36_500


class Preview(TypedDict):
    days: int | None
    sessions: int
    members: int
    original_bytes: int
    newest_activity_at: datetime | None


def expired(organization: Organization, days: int | None) -> QuerySet[Session]:
    sessions = Session.objects.filter(organization=organization, is_erased=False)
    if days is None:
        return sessions.none()
    # An upload that has not been parsed may hold new activity.
    unparsed = work.owed().filter(stage="parse", error="").values("session")
    active = Q(last_activity_at__gte=timezone.now() - timedelta(days=days), revision__gt=0)
    kept = sessions.filter(active | Q(id__in=unparsed)).values("root")
    return sessions.filter(root__in=sessions.filter(revision__gt=0).values("root")).exclude(
        root__in=kept
    )


def preview(days: int | None, *, viewer: Member) -> Preview:
    require_admin(viewer)
    totals = expired(viewer.organization, days).aggregate(
        sessions=Count("root", distinct=True),
        members=Count("owner", distinct=True),
        size=Sum("original_bytes"),
        newest=Max("last_activity_at"),
    )
    return Preview(
        days=days,
        sessions=totals["sessions"],
        members=totals["members"],
        original_bytes=totals["size"] or 0,
        newest_activity_at=totals["newest"],
    )


@transaction.atomic
def set_retention(days: int | None, *, actor: Member) -> None:
    require_admin(actor)
    actor.organization.retention_days = days
    actor.organization.save(update_fields=["retention_days"])
    audit.record("policy.changed", actor=actor, subject=actor.organization, retention_days=days)


def apply_retention() -> None:
    for organization in Organization.objects.filter(retention_days__isnull=False):
        if count := erase_sessions(expired(organization, organization.retention_days), wait=False):
            audit.record_without_actor(
                "retention.applied",
                organization_id=organization.id,
                subject=organization,
                sessions=count,
                days=organization.retention_days,
            )
