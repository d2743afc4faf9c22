"""Which sessions hold enough to replay. It reads metadata only."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NotRequired, TypedDict
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from backend.accounts.models import Member
from backend.archive import work
from backend.archive.models import Session
from backend.archive.parse import PARSE
from backend.archive.projects import access_projects
from backend.insights.replay.jobs import REPLAY
from backend.insights.replay.models import Profile
from backend.insights.replay.profiling import MIN_RESULT_TOKENS, MIN_TOOL_CALLS, MIN_TURNS, PROFILE

IDLE_MINUTES = 30
MIN_SESSIONS = 5
DEFAULT_DAYS = 30
DEFAULT_LIMIT, MAX_LIMIT = 200, 1000
# The newest sessions of a window that are looked at.
CONSIDERED_MAX = 5000
EXCLUSIONS_LISTED = 10
# A step that has failed this often is reported, rather than waited for.
FAILED_AFTER_ATTEMPTS = 2

STILL_PROCESSING = "still_processing"
_FAMILIES = {
    "anthropic": ("claude",),
    "openai": ("gpt", "codex", "o1", "o3", "o4"),
    "google": ("gemini",),
}


@dataclass(frozen=True)
class Filters:
    days: int = DEFAULT_DAYS
    date_from: datetime | None = None
    date_to: datetime | None = None
    source: str = ""
    model_family: str = ""
    project: str = ""
    session_category: str = ""
    scope: str | None = None
    limit: int = DEFAULT_LIMIT


class Constraint(TypedDict):
    constraint: str
    value: int
    required: int
    session_id: NotRequired[UUID]


class Funnel(TypedDict):
    considered: int
    eligible: int
    excluded: dict[str, int]
    exclusions: list[Constraint]  # The newest few, each with its value.


@dataclass
class Selection:
    required: int
    # Each eligible session, followed by its sub-agents.
    families: list[list[Session]] = field(default_factory=list)
    exclusions: list[Constraint] = field(default_factory=list)

    @property
    def funnel(self) -> Funnel:
        return Funnel(
            considered=len(self.families) + len(self.exclusions),
            eligible=len(self.families),
            excluded=dict(Counter(failed["constraint"] for failed in self.exclusions)),
            exclusions=self.exclusions[:EXCLUSIONS_LISTED],
        )

    @property
    def failing(self) -> Constraint | None:
        if len(self.families) >= self.required:
            return None
        if self.required == 1:
            return self.exclusions[0]
        return Constraint(
            constraint="min_sessions", value=len(self.families), required=self.required
        )


def select_session(session: Session) -> Selection:
    return _select([session], required=1, limit=1)


def select_window(viewer: Member, filters: Filters) -> Selection:
    roots = _matching(viewer, filters).order_by("-last_activity_at", "id")[:CONSIDERED_MAX]
    return _select(list(roots), required=MIN_SESSIONS, limit=filters.limit)


def _matching(viewer: Member, filters: Filters) -> QuerySet[Session]:
    since = filters.date_from or (filters.date_to or timezone.now()) - timedelta(days=filters.days)
    sessions = Session.objects.visible_to(viewer, filters.scope).roots()
    sessions = sessions.filter(last_activity_at__gte=since).defer("sealed_facts", "sealed_labels")
    if filters.date_to:
        sessions = sessions.filter(started_at__lte=filters.date_to)
    if filters.source:
        sessions = sessions.filter(client=filters.source)
    if family := filters.model_family.lower():
        names = [("model__icontains", name) for name in _FAMILIES.get(family, (family,))]
        sessions = sessions.filter(Q(*names, _connector=Q.OR))
    if filters.project:
        sessions = sessions.filter(project__in=access_projects(viewer, filters.project))
    if filters.session_category:
        sessions = sessions.filter(profile_set__category=filters.session_category)
    return sessions


def _select(heads: Sequence[Session], *, required: int, limit: int) -> Selection:
    families: dict[UUID, list[Session]] = defaultdict(list, {head.id: [head] for head in heads})
    agents = Session.objects.filter(root__in=heads).exclude(agent_id="")
    for agent in agents.defer("sealed_facts", "sealed_labels"):
        families[agent.root_id].append(agent)
    everyone = [session.id for family in families.values() for session in family]
    profiles = {row.session_id: row for row in Profile.objects.filter(session__in=everyone)}
    owed = work.owed().filter(
        session__in=everyone, stage__in=[PARSE.name, PROFILE.name, REPLAY.name]
    )
    broken = owed.filter(attempts__gte=FAILED_AFTER_ATTEMPTS).exclude(error="")
    failed = set(broken.values_list("session", flat=True))
    busy = set(owed.exclude(stage=REPLAY.name).values_list("session", flat=True))
    # Someone is waiting for these, so they go ahead of the rest of an import.
    unhurried = owed.filter(stage=PROFILE.name).exclude(live=True, due_at__lte=timezone.now())
    if busy and unhurried.update(live=True, due_at=timezone.now()):
        work.nudge(PROFILE.queue)
    selection = Selection(required)
    for head in heads:
        family = families[head.id]
        ids = {session.id for session in family}
        unmet = (
            _unmet("processing_failed", len(ids - failed), len(ids))
            or _unmet("finished_or_idle", _idle_minutes(head, family), IDLE_MINUTES)
            or _unmet(STILL_PROCESSING, len(ids - busy), len(ids))
            or _too_small([profiles[known] for known in ids & profiles.keys()])
        )
        if unmet is None and len(selection.families) >= limit:
            unmet = Constraint(constraint="limit", value=limit + 1, required=limit)
        if unmet is None:
            selection.families.append(family)
        else:
            selection.exclusions.append({**unmet, "session_id": head.id})
    return selection


def _idle_minutes(head: Session, family: list[Session]) -> int:
    if head.ended or head.revision == 0:  # Nothing is known of a session until it is parsed.
        return IDLE_MINUTES
    last = max(session.last_activity_at for session in family if session.revision)
    return max(0, (timezone.now() - last) // timedelta(minutes=1))


def _too_small(profiles: list[Profile]) -> Constraint | None:
    return (
        _unmet("min_turns", sum(profile.turns for profile in profiles), MIN_TURNS)
        or _unmet("min_tool_calls", sum(profile.tool_calls for profile in profiles), MIN_TOOL_CALLS)
        or _unmet(
            "min_tool_result_tokens",
            sum(profile.result_tokens for profile in profiles),
            MIN_RESULT_TOKENS,
        )
    )


def _unmet(name: str, value: int, required: int) -> Constraint | None:
    return Constraint(constraint=name, value=value, required=required) if value < required else None
