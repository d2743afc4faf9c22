"""Who belongs to an organization."""

from contextlib import suppress
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import Member, Organization, Role, Team, User
from backend.accounts.signin import vouch_for
from backend.common.database import lock_until_commit
from backend.common.errors import Conflict, Forbidden, NotFound, Problem
from backend.common.text import storable

NAME_MAX_CHARS = 200
EMAIL_MAX_CHARS = 254
# Reserved by RFC 2606, so that no mail ever reaches a service account.
SERVICE_DOMAIN = "@service.invalid"


def clean_email(email: str) -> str:
    email = email.strip().lower()
    with suppress(ValidationError):
        validate_email(email)
        usable = email.isprintable() and not email.endswith(SERVICE_DOMAIN)
        if usable and len(email) <= EMAIL_MAX_CHARS:
            return email
    raise Problem(f"{email[:80]!r} is not an email address.")


def clean_name(name: str, what: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= NAME_MAX_CHARS or not name.isprintable():
        raise Problem(f"The {what}'s name must be 1 to {NAME_MAX_CHARS} printable characters.")
    return name


def rename_user(user: User, name: str) -> None:
    user.name = clean_name(name, "person") if name else ""
    user.save(update_fields=["name"])


def as_uuid(reference: object) -> UUID | None:
    try:
        return UUID(str(reference))
    except ValueError:
        return None


def require_admin(actor: Member) -> None:
    if not actor.is_admin:
        raise Forbidden("Only an admin of the organization can do this.", code="not_admin")


def members_beside(viewer: Member) -> QuerySet[Member]:
    """Everyone now in the viewer's organization, service accounts included."""
    return viewer.organization.members.filter(removed_at=None).select_related("user")


def access_member(viewer: Member, reference: str | UUID) -> Member:
    """By id or email address."""
    member_id = as_uuid(reference)
    email = storable(str(reference)).strip().lower()
    found = members_beside(viewer).filter(Q(id=member_id) | Q(user__email=email)).first()
    if found is None:
        raise NotFound("Nobody in this organization has that id or email.", code="member_not_found")
    return found


def join(organization: Organization, user: User, role: str) -> Member:
    """For someone who is not a member. One who comes back finds their sealed sessions."""
    member, _ = Member.objects.update_or_create(
        organization=organization, user=user, defaults={"role": role, "removed_at": None}
    )
    return member


@transaction.atomic
def add_member(
    email: str, organization_name: str, role: str | None = None, team_name: str | None = None
) -> Member:
    """For the console: creates whatever is missing. The first member is an admin by default."""
    user, _ = User.objects.get_or_create(email=clean_email(email), defaults={"password": "!"})
    organization, is_new = Organization.objects.get_or_create(
        name=clean_name(organization_name, "organization")
    )
    member = organization.members.filter(user=user, removed_at=None).first()
    if member is None:
        vouch_for(user)
        member = join(organization, user, role or (Role.ADMIN if is_new else Role.MEMBER))
        audit.record("member.added", actor=member, subject=member, role=member.role)
    elif role:
        _change_role(member, role, actor=member)
    if team_name:
        name = clean_name(team_name, "team")
        member.teams.add(Team.objects.get_or_create(organization=organization, name=name)[0])
    return member


@transaction.atomic
def set_role(member: Member, role: str, *, actor: Member) -> None:
    require_admin(actor)
    if member.is_service or role not in Role.values:
        raise Problem("A person's role is admin, lead or member; a service account has none.")
    _change_role(member, role, actor=actor)


def _change_role(member: Member, role: str, *, actor: Member) -> None:
    if role == member.role:
        return
    if role != Role.ADMIN:
        _step_down(member)
    member.role = role
    member.save(update_fields=["role"])
    audit.record("member.role_changed", actor=actor, subject=member, of=str(member), role=role)


def end_membership(member: Member, *, actor: Member) -> None:
    """The accounts' half of `archive.departure.remove_member`, in its transaction."""
    _step_down(member)
    member.removed_at = timezone.now()
    member.save(update_fields=["removed_at"])
    member.keys.filter(revoked_at=None).update(revoked_at=member.removed_at)
    if not member.is_service:  # Whose sessions stay with its team.
        member.teams.clear()
    audit.record("member.removed", actor=actor, subject=member, of=str(member))


def _step_down(member: Member) -> None:
    # Two admins may be removing each other.
    lock_until_commit("admins", member.organization_id)
    admins = members_beside(member).filter(role=Role.ADMIN).values_list("id", flat=True)
    if list(admins[:2]) == [member.id]:
        raise Conflict("An organization needs an admin. Make another first.", code="last_admin")
    member.invitations.all().delete()
