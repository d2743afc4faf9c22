"""The audit log. Event names read `subject.verb`, as in `session.transferred`."""

from django.db.models import Model

from backend.accounts.models import AuditEvent, Member


def record(event: str, *, actor: Member, subject: Model, **details: object) -> None:
    AuditEvent.objects.create(
        organization_id=actor.organization_id,
        event=event,
        actor=actor,
        subject_type=subject._meta.model_name or "",
        subject_id=str(subject.pk),
        details=details,
    )
