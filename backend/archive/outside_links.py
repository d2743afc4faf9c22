"""Links that show one session to someone who has no account."""

import secrets
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.keys import digest
from backend.accounts.models import Member
from backend.archive.access import require_owner, require_shareable
from backend.archive.models import OutsideLink, Session
from backend.common.errors import Conflict, Forbidden, NotFound, Problem

DEFAULT_DAYS, MAX_DAYS = 7, 365
LINKS_A_SESSION_MAX = 100


def _open() -> QuerySet[OutsideLink]:
    return OutsideLink.objects.filter(revoked_at=None, expires_at__gt=timezone.now())


def open_links(session: Session) -> QuerySet[OutsideLink]:
    return _open().filter(session=session.root_id).order_by("created_at")


@transaction.atomic
def create_link(
    session: Session, *, actor: Member, days: int = DEFAULT_DAYS
) -> tuple[OutsideLink, str]:
    """The address is returned only now."""
    require_shareable(actor, session)
    if not actor.organization.allow_outside_links:
        raise Forbidden("An admin has turned off outside links.", code="sharing_forbidden")
    if session.key_id:
        raise Conflict("An encrypted session cannot have an outside link.", code="encrypted")
    if open_links(session).count() >= LINKS_A_SESSION_MAX:
        raise Problem(f"The limit is {LINKS_A_SESSION_MAX} links a session. Revoke some first.")
    token = secrets.token_urlsafe(32)
    link = OutsideLink.objects.create(
        organization_id=session.organization_id,
        session=session,
        digest=digest(token),
        expires_at=timezone.now() + timedelta(days=days),
    )
    audit.record("session.link_created", actor=actor, subject=session, link=str(link.id), days=days)
    return link, f"{settings.PUBLIC_URL}/shared/{token}"


@transaction.atomic
def revoke_link(session: Session, link_id: UUID, *, actor: Member) -> None:
    require_owner(actor, session)
    if not open_links(session).filter(id=link_id).update(revoked_at=timezone.now()):
        raise NotFound("This session has no open link with that id.", code="link_not_found")
    audit.record("session.link_revoked", actor=actor, subject=session.root, link=str(link_id))


def revoke_links_of(owner: Member) -> None:
    _open().filter(session__owner=owner).update(revoked_at=timezone.now())


def access_link(token: str) -> OutsideLink:
    usable = _open().filter(
        session__key=None,
        session__is_erased=False,
        session__owner__removed_at=None,
        session__organization__allow_outside_links=True,
    )
    link = usable.filter(digest=digest(token)).select_related("session").first()
    if link is None:
        raise NotFound("This link has expired or was revoked. Ask its sender for another.")
    return link


@transaction.atomic
def count_view(link: OutsideLink, address: str) -> None:
    OutsideLink.objects.filter(id=link.id).update(view_count=F("view_count") + 1)
    audit.record_without_actor(
        "session.link_viewed",
        organization_id=link.organization_id,
        subject=link.session,
        link=str(link.id),
        address=address,
    )
