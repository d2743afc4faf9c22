"""Invitations. The link is the proof, so it is stored hashed and works once."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.keys import digest
from backend.accounts.models import Invitation, Member, Role, Team, User
from backend.accounts.people import clean_email, join, members_beside, require_admin
from backend.common.errors import Conflict, Forbidden, NotFound, Problem

LIFETIME = timedelta(days=7)
PENDING_MAX = 1000
_SESSION_KEY = "invitation"


@dataclass(frozen=True)
class Invited:
    invitation: Invitation
    link: str
    emailed: bool  # If not, the admin passes the link on.


def _pending() -> QuerySet[Invitation]:
    pending = Invitation.objects.filter(expires_at__gt=timezone.now(), organization__erased_at=None)
    return pending.select_related("organization", "team", "invited_by__user")


def pending_invitations(viewer: Member) -> QuerySet[Invitation]:
    require_admin(viewer)
    return _pending().filter(organization=viewer.organization_id)


def invite(
    *, actor: Member, email: str = "", role: str = Role.MEMBER, team: Team | None = None
) -> Invited:
    if pending_invitations(actor).count() >= PENDING_MAX:
        raise Problem(f"The limit is {PENDING_MAX} open invitations. Withdraw some first.")
    email = clean_email(email) if email else ""
    if members_beside(actor).filter(user__email=email).exists():
        raise Conflict(f"{email} is already a member.", code="already_member")
    token, organization = secrets.token_urlsafe(32), actor.organization
    with transaction.atomic():
        if email:
            organization.invitations.filter(email=email).delete()
        invitation = organization.invitations.create(
            invited_by=actor,
            email=email,
            role=role,
            team=team,
            digest=digest(token),
            expires_at=timezone.now() + LIFETIME,
        )
        audit.record("invitation.created", actor=actor, subject=invitation, to=email, role=role)
    link = f"{settings.PUBLIC_URL}/invitations/{token}"
    text = (
        f"{actor} invites you to {organization} on Backscroll.\n\n{link}\n\n"
        f"The link works once, for {LIFETIME.days} days.\n"
    )
    emailed = bool(email and send_mail(f"Join {organization} on Backscroll", text, None, [email]))
    return Invited(invitation, link, emailed)


@transaction.atomic
def withdraw_invitation(invitation_id: UUID, *, actor: Member) -> None:
    invitation = pending_invitations(actor).filter(id=invitation_id).first()
    if invitation is None:
        raise NotFound("No open invitation has that id.", code="invitation_not_found")
    audit.record("invitation.withdrawn", actor=actor, subject=invitation, to=invitation.email)
    invitation.delete()


def invitation_of(token: str) -> Invitation:
    invitation = _pending().filter(digest=digest(token)).first()
    if invitation is None:
        raise _spent()
    return invitation


def _spent() -> NotFound:
    return NotFound("This invitation has been used, withdrawn or has expired. Ask for another.")


def remember_invitation(request: HttpRequest, invitation: Invitation) -> None:
    """Lets this browser make an account by single sign-on."""
    request.session[_SESSION_KEY] = str(invitation.id)


def remembered_invitation(request: HttpRequest) -> Invitation | None:
    remembered = request.session.get(_SESSION_KEY)
    return _pending().filter(id=remembered).first() if remembered else None


@transaction.atomic
def accept(invitation: Invitation, user: User) -> Member:
    if invitation.email not in ("", user.email):
        raise Forbidden(f"This invitation is for {invitation.email}. Sign in with that address.")
    if invitation.organization.members.filter(user=user, removed_at=None).exists():
        raise Conflict("You are already a member.", code="already_member")
    if not Invitation.objects.filter(id=invitation.id).delete()[0]:
        raise _spent()
    member = join(invitation.organization, user, invitation.role)
    if invitation.team:
        member.teams.add(invitation.team)
    inviter = str(invitation.invited_by)
    audit.record("member.added", actor=member, subject=member, role=member.role, by=inviter)
    return member


@transaction.atomic
def accept_as_new_user(invitation: Invitation, email: str, password: str) -> Member:
    """Never touches an existing account: any organization's admin can make such a link."""
    user, is_new = User.objects.get_or_create(email=clean_email(email))
    if not is_new:
        raise Conflict("That address has an account. Sign in to accept.", code="account_exists")
    user.set_password(password)
    user.save()
    EmailAddress.objects.create(user=user, email=user.email, primary=True)
    return accept(invitation, user)
