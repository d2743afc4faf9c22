"""Finds memories, and orders them by relevance and by what people think of them."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Case, F, FloatField, Q, Value, When
from django.db.models.functions import Greatest, Least

from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.archive.projects import access_projects, project_at
from backend.memory.models.memories import Memory, MemoryQuerySet, Vote
from backend.memory.promoted.changes import clean_tags
from backend.memory.promoted.rows import as_search_rows
from backend.search import documents, sessions
from backend.search.filters import Filters
from backend.search.paths import touches_of

RELATIONS = ("author__user", "project")
# Each vote moves a memory's rank by a fifth, up to this many; relevance must still count.
VOTE_EFFECT, VOTES_COUNTED = 1.2, 5
PIN_VOTES = 2
BRANCH_BONUS = 0.15
UNWANTED_AT_VOTES = -2
CANDIDATES = 100


def in_reach(
    viewer: Member, *, labels: Mapping[str, Any] | None = None, project_name: str = ""
) -> MemoryQuerySet:
    """Those of a named project, or of the one that `labels` describe."""
    memories = Memory.objects.in_use_by(viewer)
    if not (labels or project_name):
        return memories
    if not project_name:
        return memories.about(list(filter(None, [project_at(viewer, labels or {})])))
    # A shared lesson may be all that the viewer can see of a project.
    named = Project.objects.filter(id__in=memories.values("project"), name__iexact=project_name)
    return memories.about(list(named) or access_projects(viewer, project_name))


def project_memories(viewer: Member, project: Project) -> MemoryQuerySet:
    """The most trusted first."""
    return most_trusted(Memory.objects.in_use_by(viewer).about([project]).exclude(project=None))


def most_trusted(memories: MemoryQuerySet, branch: str = "") -> MemoryQuerySet:
    votes = Greatest(Least(F("votes"), VOTES_COUNTED), -VOTES_COUNTED)
    is_here = When(Q(branch=branch) & ~Q(branch=""), then=Value(BRANCH_BONUS))
    bonus = Case(is_here, default=Value(0.0), output_field=FloatField())
    trust = F("base_confidence") + votes * Value(0.1) + bonus
    return memories.select_related(*RELATIONS).order_by("-is_pinned", trust.desc(), "-at", "id")


def worth_volunteering(memories: MemoryQuerySet, viewer: Member) -> MemoryQuerySet:
    disliked = Vote.objects.filter(member=viewer, value__lt=0).values("memory")
    return memories.filter(votes__gt=UNWANTED_AT_VOTES).exclude(id__in=disliked)


def standing(ranked: documents.Ranked[Memory]) -> float:
    memory = ranked.row
    votes = min(max(memory.votes, -VOTES_COUNTED), VOTES_COUNTED) + PIN_VOTES * memory.is_pinned
    return ranked.score * (1 + memory.base_confidence) * VOTE_EFFECT**votes


def search(
    memories: MemoryQuerySet, query: str, *, tags: Iterable[str] = (), limit: int
) -> list[Memory]:
    """A memory must have every tag. With no query, the most trusted."""
    memories = memories.filter(tags__contains=clean_tags(tags))
    if not query.strip():
        return list(most_trusted(memories)[:limit])
    ranked = documents.rank(memories.select_related(*RELATIONS), query, limit=CANDIDATES)
    return [one.row for one in sorted(ranked, key=standing, reverse=True)[:limit]]


@sessions.searches_memories
def _as_records(viewer: Member, query: str, filters: Filters, limit: int) -> list[dict[str, Any]]:
    """For `record_type=memory`. With no query, the newest first."""
    memories = _filtered(viewer, filters)
    newest = memories.select_related(*RELATIONS).order_by("-at")[:limit]
    found = search(memories, query, limit=limit) if query.strip() else list(newest)
    return as_search_rows(viewer, found)


def _filtered(viewer: Member, filters: Filters) -> MemoryQuerySet:
    memories = in_reach(viewer, project_name=filters.project_name)
    conditions = {
        "author": viewer if filters.scope == "mine" else None,
        "author__user__email__iexact": filters.owner,
        "at__gte": filters.date_from,
        "at__lte": filters.date_to,
        "branch": filters.branch,
        "session__client": filters.client,
        "session__model__icontains": filters.model,
    }
    memories = memories.filter(**{name: value for name, value in conditions.items() if value})
    if filters.scope == "team":
        teammates = Member.objects.filter(teams__in=viewer.teams.all())
        memories = memories.filter(Q(author=viewer) | Q(author__in=teammates))
    if filters.file_path:
        touches = touches_of(viewer, Session.objects.visible_to(viewer), filters.file_path)
        name = filters.file_path.replace("\\", "/").rpartition("/")[2]
        bodies = memories.only("sealed_body").order_by("-at")[: documents.MAX_CANDIDATES]
        naming = [m.id for m in bodies if any(f"/{f}".endswith(f"/{name}") for f in m.body.files)]
        memories = memories.filter(Q(id__in=naming) | Q(session__in=touches.values("session")))
    return memories
