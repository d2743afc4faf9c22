"""The audit log. Event names read `subject.verb`, as in `session.transferred`."""

from uuid import UUID

from django.db.models import Model

from backend.accounts.models import AuditEvent, Member, User


def record(event: str, *, actor: Member, subject: Model, **details: object) -> None:
    _record(actor.organization_id, event, actor, subject, details)


def record_without_actor(
    event: str, *, organization_id: UUID, subject: Model, **details: object
) -> None:
    """For what the server does by itself, or for someone from outside."""
    _record(organization_id, event, None, subject, details)


def record_for_user(event: str, user: User, **details: object) -> None:
    """An account's own events concern each organization that it is in."""
    for member in user.memberships.filter(removed_at=None):
        record(event, actor=member, subject=member, **details)


def _record(
    organization_id: UUID,
    event: str,
    actor: Member | None,
    subject: Model,
    details: dict[str, object],
) -> None:
    AuditEvent.objects.create(
        organization_id=organization_id,
        event=event,
        actor=actor,
        subject_type=subject._meta.model_name or "",
        subject_id=str(subject.pk),
        details=details,
    )
