"""Which sessions and memories a recall covers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from backend.accounts.models import Member
from backend.archive.access import access_session
from backend.archive.models import Session
from backend.archive.projects import access_projects, project_at
from backend.memory.models.memories import Memory, MemoryQuerySet


@dataclass(frozen=True)
class Reach:
    sessions: QuerySet[Session]
    memories: MemoryQuerySet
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
    visible, memories = Session.objects.visible_to(viewer), Memory.objects.in_use_by(viewer)
    if session_id:
        session = access_session(viewer, session_id)
        learned = memories.filter(Q(session=session) | Q(stored_in=session))
        return Reach(visible.under(session), learned, is_one_session=True)
    if all or not (labels or project_name):
        return Reach(visible, memories)
    if project_name:
        projects = access_projects(viewer, project_name)
    else:
        projects = list(filter(None, [project_at(viewer, labels or {})]))
    return Reach(
        visible.filter(project__in=projects), memories.about(projects), is_one_project=True
    )
