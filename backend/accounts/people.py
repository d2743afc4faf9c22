"""Who belongs to an organization."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from backend.accounts import audit
from backend.accounts.models import Member, Organization, Role, Team, User
from backend.common.errors import Problem

NAME_MAX_CHARS = 200


def clean_email(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Problem(f"{email[:80]!r} is not an email address.") from None
    return email


def clean_name(name: str, what: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= NAME_MAX_CHARS or not name.isprintable():
        raise Problem(f"The {what}'s name must be 1 to {NAME_MAX_CHARS} printable characters.")
    return name


@transaction.atomic
def add_member(
    email: str, organization_name: str, role: str | None = None, team_name: str | None = None
) -> Member:
    """Creates whatever is missing. An organization's first member is its admin by default."""
    user, _ = User.objects.get_or_create(email=clean_email(email), defaults={"password": "!"})
    organization, is_new = Organization.objects.get_or_create(
        name=clean_name(organization_name, "organization")
    )
    member, joined = Member.objects.get_or_create(
        organization=organization,
        user=user,
        defaults={"role": role or (Role.ADMIN if is_new else Role.MEMBER)},
    )
    if joined or member.removed_at or (role and role != member.role):
        member.role, member.removed_at = role or member.role, None
        member.save()
        audit.record("member.added", actor=member, subject=member, role=member.role)
    if team_name:
        name = clean_name(team_name, "team")
        member.teams.add(Team.objects.get_or_create(organization=organization, name=name)[0])
    return member
