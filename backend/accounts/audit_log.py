"""Reading the audit log, which is for admins."""

import json
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any, TypedDict

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from rest_framework import serializers

from backend.accounts import audit
from backend.accounts.models import AuditEvent, Member
from backend.accounts.people import require_admin
from backend.common.paging import page_of
from backend.common.rest import Input
from backend.common.spreadsheet import csv_text

EXPORT_BATCH_ROWS = 2000


class AuditFilter(Input):
    event = serializers.CharField(required=False, max_length=60, help_text="A name, or its start.")
    actor = serializers.CharField(required=False, max_length=254, help_text="An email address.")
    subject_id = serializers.CharField(required=False, max_length=64)
    date_from = serializers.DateField(required=False, help_text="In UTC.")
    date_to = serializers.DateField(required=False, help_text="In UTC, and included.")


class AuditRow(TypedDict):
    id: int
    at: datetime
    event: str
    actor: str | None
    subject_type: str
    subject_id: str
    details: dict[str, Any]


def audit_events(
    viewer: Member,
    *,
    event: str = "",
    actor: str = "",
    subject_id: str = "",
    date_from: date | None = None,
    date_to: date | None = None,
) -> QuerySet[AuditEvent]:
    require_admin(viewer)
    conditions = {
        "event__startswith": event,
        "actor__user__email": actor.lower(),
        "subject_id": subject_id,
        "at__gte": date_from and datetime.combine(date_from, time.min, UTC),
        "at__lte": date_to and datetime.combine(date_to, time.max, UTC),
    }
    given = {name: value for name, value in conditions.items() if value}
    events = AuditEvent.objects.filter(organization=viewer.organization_id, **given)
    return events.select_related("actor__user")


def audit_row(event: AuditEvent) -> AuditRow:
    return AuditRow(
        id=event.id,
        at=event.at,
        event=event.event,
        actor=str(event.actor) if event.actor else None,
        subject_type=event.subject_type,
        subject_id=event.subject_id,
        details=event.details,
    )


def export_csv(viewer: Member, **filters: Any) -> StreamingHttpResponse:
    events = audit_events(viewer, **filters)
    audit.record("audit.exported", actor=viewer, subject=viewer.organization)
    return StreamingHttpResponse(
        _csv_parts(events),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="audit.csv"'},
    )


def _csv_parts(events: QuerySet[AuditEvent]) -> Iterator[str]:
    yield ",".join(AuditRow.__annotations__) + "\r\n"
    cursor: str | None = ""
    while cursor is not None:
        page = page_of(events, "-id", cursor=cursor, limit=EXPORT_BATCH_ROWS)
        yield csv_text(map(_cell, audit_row(event).values()) for event in page.rows)
        cursor = page.next_cursor


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return value.isoformat() if isinstance(value, datetime) else str(value or "")
