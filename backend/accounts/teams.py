"""Teams, which admins manage."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q

from backend.accounts import audit
from backend.accounts.models import Member, Team
from backend.accounts.people import as_uuid, clean_name, require_admin
from backend.common.database import lock_until_commit
from backend.common.errors import Conflict, NotFound, Problem
from backend.common.text import storable

TEAMS_MAX = 1000


def access_team(viewer: Member, reference: str | UUID) -> Team:
    """By id or name."""
    name = storable(str(reference)).strip()
    teams = viewer.organization.teams
    team = teams.filter(Q(id=as_uuid(reference)) | Q(name=name)).first()
    team = team or teams.filter(name__iexact=name).first()
    if team is None:
        raise NotFound("No team in this organization has that id or name.", code="team_not_found")
    return team


@transaction.atomic
def create_team(name: str, *, actor: Member) -> Team:
    require_admin(actor)
    if actor.organization.teams.count() >= TEAMS_MAX:
        raise Problem(f"The limit is {TEAMS_MAX} teams.")
    return _save_as(Team(organization=actor.organization), name, "team.created", actor)


@transaction.atomic
def rename_team(team: Team, name: str, *, actor: Member) -> None:
    require_admin(actor)
    _save_as(team, name, "team.renamed", actor)


def _save_as(team: Team, name: str, event: str, actor: Member) -> Team:
    team.name = clean_name(name, "team")
    lock_until_commit("teams", actor.organization_id)
    if actor.organization.teams.filter(name__iexact=team.name).exclude(id=team.id).exists():
        raise Conflict("Another team has that name.", code="name_taken")
    team.save()
    audit.record(event, actor=actor, subject=team, name=team.name)
    return team


@transaction.atomic
def delete_team(team: Team, *, actor: Member) -> None:
    """What was shared with it is shared no longer."""
    require_admin(actor)
    if team.members.filter(is_service=True, removed_at=None).exists():
        raise Conflict("Remove the team's service accounts first.", code="team_in_use")
    audit.record("team.deleted", actor=actor, subject=team, name=team.name)
    team.delete()


@transaction.atomic
def set_team_membership(team: Team, member: Member, belongs: bool, *, actor: Member) -> None:
    require_admin(actor)
    if member.is_service:
        raise Problem("A service account stays in the team that owns it.")
    if belongs != team.members.contains(member):
        (team.members.add if belongs else team.members.remove)(member)
        event = "team.member_added" if belongs else "team.member_removed"
        audit.record(event, actor=actor, subject=team, name=team.name, of=str(member))
