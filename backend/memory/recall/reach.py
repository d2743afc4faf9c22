"""Which sessions a recall covers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from backend.accounts.models import Member
from backend.archive.access import access_session
from backend.archive.models import Session
from backend.archive.projects import access_projects, project_at


@dataclass(frozen=True)
class Reach:
    sessions: QuerySet[Session]
    is_one_project: bool = False
    is_one_session: bool = False


def reach_of(
    viewer: Member,
    *,
    labels: Mapping[str, Any] | None = None,
    project_name: str = "",
    session_id: str = "",
    all: bool = False,
) -> Reach:
    """A session with its sub-agents, a named project, or the project that `labels` describe."""
    visible = Session.objects.visible_to(viewer)
    if session_id:
        session = access_session(viewer, session_id)
        whose = {"id": session.id} if session.is_subagent else {"root": session}
        return Reach(visible.filter(**whose), is_one_session=True)
    if all or not (labels or project_name):
        return Reach(visible)
    if project_name:
        projects = access_projects(viewer, project_name)
    else:
        projects = list(filter(None, [project_at(viewer, labels or {})]))
    return Reach(visible.filter(project__in=projects), is_one_project=True)
