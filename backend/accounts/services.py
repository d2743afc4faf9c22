"""Service accounts: members for CI agents, owned by a team so that they outlast any person."""

import secrets

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from backend.accounts import audit
from backend.accounts.models import Member, Role, Team, User
from backend.accounts.people import SERVICE_DOMAIN, clean_name, members_beside
from backend.common.errors import Forbidden


def teams_managed_by(actor: Member) -> QuerySet[Team]:
    """Those whose service accounts the actor looks after."""
    if actor.is_admin:
        return actor.organization.teams.all()
    return actor.teams.all() if actor.role == Role.LEAD else Team.objects.none()


def services_managed_by(actor: Member) -> QuerySet[Member]:
    return members_beside(actor).filter(is_service=True, teams__in=teams_managed_by(actor))


def manages_service(actor: Member, member: Member) -> bool:
    return services_managed_by(actor).contains(member)


@transaction.atomic
def create_service(name: str, team: Team, *, actor: Member) -> Member:
    if not teams_managed_by(actor).contains(team):
        raise Forbidden("Only an admin, or a lead in that team, can give it a service account.")
    name = clean_name(name, "service account")
    email = f"{slugify(name)[:40] or 'service'}-{secrets.token_hex(4)}{SERVICE_DOMAIN}"
    user = User.objects.create(email=email, name=name, password="!")
    service = Member.objects.create(organization=actor.organization, user=user, is_service=True)
    service.teams.add(team)
    audit.record("service.created", actor=actor, subject=service, name=name, team=team.name)
    return service
