"""Lists projects, and merges one that was renamed into its successor."""

from datetime import datetime
from typing import TypedDict

from django.db import transaction
from django.db.models import Count, Max, Model

from backend.accounts import audit
from backend.accounts.models import Member
from backend.accounts.people import require_admin
from backend.archive.models import Project, Session, SharingDefault
from backend.archive.models.sharing import Reach
from backend.common.database import lock_until_commit
from backend.common.errors import Conflict, NotFound, Problem
from backend.common.paging import encode_cursor
from backend.common.text import one_line, storable
from backend.search.filters import offset_of

_filed_by_project: list[type[Model]] = [Session]


def move_on_merge(model: type[Model]) -> None:
    """Registers another app's model whose `project` should follow a merge."""
    _filed_by_project.append(model)


class ProjectRow(TypedDict):
    name: str
    sessions: int
    last_activity_at: datetime


def list_projects(
    viewer: Member, scope: str | None = None, *, limit: int = 100, cursor: str = ""
) -> tuple[list[ProjectRow], str | None]:
    """The most recently active first, and the next cursor."""
    start = offset_of(cursor)
    sessions = Session.objects.visible_to(viewer, scope).roots().filter(project__isnull=False)
    counted = sessions.values_list("project__name").annotate(
        count=Count("id"), last=Max("last_activity_at")
    )
    rows = [
        ProjectRow(name=name, sessions=count, last_activity_at=last.replace(microsecond=0))
        for name, count, last in counted.order_by("-last", "project__name")[
            start : start + limit + 1
        ]
    ]
    return rows[:limit], encode_cursor([start + limit]) if len(rows) > limit else None


@transaction.atomic
def merge_project(name: str, into: str, *, actor: Member) -> Project:
    """Moves every session, those that the admin cannot read too, and files later ones there.

    Who may see a session does not change, and of the sharing defaults only `private` moves.
    """
    require_admin(actor)
    lock_until_commit("projects", actor.organization_id)
    old, new = _named(actor, name), _named(actor, into)
    if old == new:
        raise Problem("Those are one project already.", code="same_project")
    if old.is_encrypted != new.is_encrypted:
        raise Conflict("Require encryption of both projects, or of neither.", code="encrypted")
    # Else the successor's default for everyone would share what a member had kept private.
    decided = SharingDefault.objects.filter(project=new, owner__isnull=False).values("owner")
    private = SharingDefault.objects.filter(project=old, owner__isnull=False, reach=Reach.PRIVATE)
    private.exclude(owner__in=decided).update(project=new)
    Project.objects.filter(merged_into=old).update(merged_into=new)
    Project.objects.filter(id=old.id).update(merged_into=new)
    for model in _filed_by_project:
        model._default_manager.filter(project=old).update(project=new)
    audit.record("project.merged", actor=actor, subject=new, merged=str(old.id))
    return new


def _named(actor: Member, name: str) -> Project:
    projects = Project.objects.filter(organization=actor.organization_id)
    project = projects.filter(name__iexact=storable(name).strip()).first()
    if project is None:
        raise NotFound(
            f"No project is named {one_line(name, 80)!r}. Give its whole name.",
            code="project_not_found",
        )
    return project.merged_into or project
