"""An organization's founding, name and policies."""

from typing import Any

from django.conf import settings
from django.db import transaction

from backend.accounts import audit
from backend.accounts.models import Member, Organization, Role, User
from backend.accounts.people import clean_name, join, require_admin
from backend.common.database import lock_until_commit
from backend.common.errors import Conflict, Forbidden, Problem
from hooks_installer.redaction import check_pattern

PATTERNS_MAX = 200
MEMBERSHIPS_MAX = 50


@transaction.atomic
def found_organization(name: str, user: User) -> Member:
    if not settings.OPEN_SIGNUP:
        raise Forbidden("On this server, only its operator can add an organization.")
    if user.memberships.count() >= MEMBERSHIPS_MAX:
        raise Problem(f"The limit is {MEMBERSHIPS_MAX} organizations a person.")
    organization = Organization.objects.create(name=_free_name(name))
    member = join(organization, user, Role.ADMIN)
    audit.record("organization.created", actor=member, subject=organization)
    return member


@transaction.atomic
def change_organization(*, actor: Member, **values: Any) -> None:
    """`values` are fields of the organization. A switch takes effect with the next request."""
    require_admin(actor)
    organization = actor.organization
    changes = {name: new for name, new in values.items() if new != getattr(organization, name)}
    if "name" in changes:
        changes["name"] = _free_name(changes["name"])
    logged = dict(changes)
    if (patterns := changes.get("redaction_patterns")) is not None:
        _check_patterns(patterns)
        logged["redaction_patterns"] = len(patterns)  # A pattern may spell out a secret.
    for name, value in changes.items():
        setattr(organization, name, value)
    if changes:
        organization.save(update_fields=changes)
        audit.record("policy.changed", actor=actor, subject=organization, **logged)


def _free_name(name: str) -> str:
    name = clean_name(name, "organization")
    lock_until_commit("organization", name)
    if Organization.objects.filter(name=name).exists():
        raise Conflict("That name is taken. Choose another.", code="name_taken")
    return name


def _check_patterns(patterns: list[str]) -> None:
    if len(patterns) > PATTERNS_MAX:
        raise Problem(f"The limit is {PATTERNS_MAX} redaction patterns.")
    for number, pattern in enumerate(patterns, 1):
        try:
            check_pattern(pattern)
        except ValueError as error:
            raise Problem(f"Pattern {number}: {error}", code="bad_pattern") from None
