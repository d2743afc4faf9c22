"""How much is remembered, and how much smaller the summaries are."""

from typing import NotRequired, TypedDict
from uuid import UUID

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Sum

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.memory.models import Dag, Summary
from backend.memory.recall.reach import Reach, reach_of
from backend.memory.summarizers.options import options_for

SESSIONS_LISTED = 20


class SessionStats(TypedDict):
    session_id: UUID
    messages: int
    summaries: int


class Details(TypedDict):
    summaries_by_depth: dict[str, int]
    summaries_by_author: dict[str, int]
    model_output_tokens: int
    newest_sessions: list[SessionStats]


class Stats(TypedDict):
    project_name: str | None  # None: every project.
    sessions: int
    messages: int
    folded_messages: int
    summaries: int
    depth: int
    memories: int
    tokens_before: int  # Of the folded messages; estimated.
    tokens_after: int  # Of the top-level summaries that stand for them.
    redactions: int
    summarizer: str
    details: NotRequired[Details]


def stats(viewer: Member, reach: Reach, *, verbose: bool = False) -> Stats:
    """In a folder that has no sessions, those of every project."""
    named = reach.sessions.values_list("project__name", flat=True)
    project_name = next(iter(named[:1]), None) if reach.is_one_project else None
    if reach.is_one_project and project_name is None:
        reach = reach_of(viewer, all=True)
    sessions = reach.sessions
    totals = sessions.aggregate(
        sessions=Count("id", filter=Q(agent_id="")),
        messages=Sum("entry_count", default=0),
        redactions=Sum("redaction_count", default=0),
    )
    summaries = Summary.objects.filter(session__in=sessions)
    parent = Summary.objects.filter(
        session=OuterRef("session"),
        depth=OuterRef("depth") + 1,
        last_position__gte=OuterRef("last_position"),
    )
    folded = summaries.aggregate(
        summaries=Count("id"),
        deepest=Max("depth", default=0),
        messages=Sum("message_count", filter=Q(depth=0), default=0),
        before=Sum("source_tokens", filter=Q(depth=0), default=0),
        after=Sum("tokens", filter=Q(~Exists(parent)), default=0),
    )
    result = Stats(
        project_name=project_name,
        sessions=totals["sessions"],
        messages=totals["messages"],
        folded_messages=folded["messages"],
        summaries=folded["summaries"],
        depth=folded["deepest"],
        memories=reach.memories.count(),
        tokens_before=folded["before"],
        tokens_after=folded["after"],
        redactions=totals["redactions"],
        summarizer=options_for(viewer.organization_id).author,
    )
    if verbose:
        result["details"] = _details(sessions, summaries)
    return result


def _details(sessions: QuerySet[Session], summaries: QuerySet[Summary]) -> Details:
    def counts(column: str) -> dict[str, int]:
        rows = summaries.values_list(column).annotate(Count("id")).order_by(column)
        return {str(value): count for value, count in rows}

    spent = Dag.objects.filter(session__in=sessions)
    newest = sessions.filter(agent_id="").order_by("-last_activity_at")
    rows = newest.values_list("id", "entry_count").annotate(Count("summary_set"))[:SESSIONS_LISTED]
    return Details(
        summaries_by_depth=counts("depth"),
        summaries_by_author=counts("made_by"),
        model_output_tokens=spent.aggregate(sum=Sum("model_output_tokens", default=0))["sum"],
        newest_sessions=[
            SessionStats(session_id=row[0], messages=row[1], summaries=row[2]) for row in rows
        ],
    )
