"""Shares a project's new sessions. A default never reaches back to one that began before it."""

from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import Member, Team
from backend.accounts.people import require_admin
from backend.archive.models import Project, Session, SharingDefault
from backend.archive.models.sharing import Reach
from backend.archive.projects import access_projects, identify, only_project, project_for
from backend.archive.sharing import grant, require_allowed
from backend.common.errors import NotFound, Problem
from backend.transcripts.model import Facts


def defaults_for(viewer: Member) -> QuerySet[SharingDefault]:
    """Their own, and those that an admin set for everyone."""
    whose = Q(owner=viewer) | Q(owner=None, organization=viewer.organization_id)
    return SharingDefault.objects.filter(whose).select_related("project", "team")


def _project(actor: Member, name: str) -> Project:
    """A git remote names a project even before its first session, or one that is all private."""
    if ("://" in name or "@" in name) and (identity := identify({"remote": name.strip()})):
        return project_for(actor.organization_id, identity)
    return only_project(access_projects(actor, name))


@transaction.atomic
def set_default(
    project_name: str,
    reach: str,
    *,
    actor: Member,
    team: Team | None = None,
    for_everyone: bool = False,
) -> SharingDefault:
    if for_everyone:
        require_admin(actor)
    if team and reach != Reach.TEAM:
        raise Problem("A team goes only with the reach `team`.")
    if reach != Reach.PRIVATE:
        require_allowed(actor.organization, with_team=reach == Reach.TEAM)
    default, _ = SharingDefault.objects.update_or_create(
        organization=actor.organization,
        project=_project(actor, project_name),
        owner=None if for_everyone else actor,
        defaults={"reach": reach, "team": team, "since": timezone.now()},
    )
    audit.record(
        "sharing_default.set",
        actor=actor,
        subject=default.project,
        reach=reach,
        team=team and team.name,
        for_everyone=for_everyone,
    )
    return default


@transaction.atomic
def clear_default(default_id: UUID, *, actor: Member) -> None:
    """What it has shared stays shared."""
    default = defaults_for(actor).filter(id=default_id).first()
    if default is None:
        raise NotFound("No sharing default of yours has that id.", code="default_not_found")
    if default.owner_id is None:
        require_admin(actor)
    default.delete()
    audit.record("sharing_default.cleared", actor=actor, subject=default.project)


def apply_default(root: Session, facts: Facts, *, live: bool) -> None:
    """Called once, when a session has both a project and a message.

    That is during parsing: at upload, nobody yet knows when the session began.
    """
    whose = Q(owner=root.owner_id) | Q(owner=None)
    defaults = SharingDefault.objects.filter(whose, project=root.project_id)
    default = defaults.order_by(F("owner").asc(nulls_last=True)).first()
    if default is None or root.key_id or not _is_new(root, default, facts, live):
        return
    owner, organization = root.owner, root.organization
    if default.reach == Reach.ORG and organization.allow_organization_sharing:
        grant(root, actor=owner, by_default=True)
    elif default.reach == Reach.TEAM and organization.allow_team_sharing:
        for team in [default.team] if default.team else owner.teams.all():
            grant(root, actor=owner, team=team, by_default=True)


def _is_new(root: Session, default: SharingDefault, facts: Facts, live: bool) -> bool:
    if facts.started_at is None and not live:
        return False  # An import that does not say when it began.
    # What someone did before they joined is older than any default, to them.
    since = max(default.since, root.owner.joined_at)
    if root.forked_from:  # It holds its parent's history, perhaps with new timestamps.
        parents = Session.objects.filter(owner=root.owner_id, source_id=root.forked_from)
        if not parents.roots().filter(started_at__gte=since).exists():
            return False
    return min(root.started_at, root.created_at) >= since
