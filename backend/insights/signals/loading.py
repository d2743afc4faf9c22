"""Reads the traces of some sessions, in a fixed number of queries."""

import math
import re
from collections import defaultdict
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Min, QuerySet

from backend.accounts.models import Member, Organization
from backend.archive import codec
from backend.archive.models import Session
from backend.common import jsonio
from backend.insights.replay.category import category_of
from backend.insights.replay.models import Profile
from backend.insights.signals.models import Observation
from backend.insights.signals.trace import Digest, Trace, Window
from backend.insights.usage.prices import PriceList
from backend.search.models import Stretch
from hooks_installer.compression import LIVE_CLIENTS

BASELINE = timedelta(days=60)
IDLE = timedelta(minutes=30)
_ONLY_WORDS = re.compile(
    r"(?i)^\W*(?:how|why|what|where|which|is|are|does|do|should)\b"
    r"|\b(?:a plan|plan for|propose|do(?:n't| not) (?:change|edit|modify|implement)|read-only)\b"
)


def in_reach(sessions: QuerySet[Session], end: datetime, days: int) -> QuerySet[Session]:
    """The roots in a window and in its baseline, newest first."""
    since = end - timedelta(days=days) - BASELINE
    roots = sessions.filter(agent_id="", key=None, is_erased=False)
    return roots.filter(last_activity_at__gte=since, started_at__lte=end).order_by(
        "-last_activity_at"
    )


def load_window(
    organization: Organization,
    known: QuerySet[Session],
    ids: list[UUID],
    end: datetime,
    days: int,
) -> Window:
    """`ids` are of the roots to load; `known` are all the sessions that may be considered."""
    digests: dict[UUID, Digest] = {}
    subagents = defaultdict(list)
    observed = Observation.objects.filter(session__root__in=ids)
    for session_id, root_id, sealed in observed.values_list(
        "session", "session__root", "sealed_digest"
    ):
        digest = jsonio.load_as(codec.unseal(sealed), Digest)
        if session_id == root_id:
            digests[root_id] = digest
        else:
            subagents[root_id].append(digest)
    roots = Session.objects.filter(id__in=digests).defer("sealed_facts", "sealed_labels")
    teams = defaultdict(set)
    places = Member.teams.through.objects.filter(member__in=roots.values("owner"))
    for member_id, team_id in places.values_list("member", "team"):
        teams[member_id].add(team_id)
    of_owners = known.filter(agent_id="", owner__in=roots.values("owner"))
    firsts = set(of_owners.values_list("owner", "project").annotate(Min("started_at")))
    profiles = {row.session_id: row for row in Profile.objects.filter(session__in=digests)}
    edited = [session_id for session_id, digest in digests.items() if digest.edited]
    meanings = _meanings(edited) if len(set().union(*teams.values())) > 1 else {}
    prices = PriceList(organization.id)

    def trace_of(session: Session) -> Trace:
        digest, profile = digests[session.id], profiles.get(session.id) or Profile()
        rates = prices.rates(session.model, end.date())
        return Trace(
            id=session.id,
            owner_id=session.owner_id,
            project_id=session.project_id,
            started_at=session.started_at,
            last_at=session.last_activity_at,
            digest=digest,
            client=session.client,
            model=session.model,
            teams=frozenset(teams[session.owner_id]),
            subagents=subagents[session.id],
            is_over=session.ended or end - session.last_activity_at >= IDLE,
            is_fork=bool(session.forked_from),
            is_first_in_project=(session.owner_id, session.project_id, session.started_at)
            in firsts,
            could_compress=session.client in LIVE_CLIENTS,
            was_compressed=profile.compression == "on",
            category=profile.category,
            wanted_a_change=wants_a_change(digest.requests),
            dollars_a_million=rates.output if rates else None,
            meaning=meanings.get(session.id, ()),
        )

    return Window(
        start=end - timedelta(days=days),
        end=end,
        thresholds=settings.SIGNAL_THRESHOLDS,
        history=[trace_of(session) for session in roots.order_by("started_at", "id")],
        compression_required_since=organization.compression_changed_at
        if organization.compression == "on"
        else None,
    )


def wants_a_change(requests: list[str]) -> bool:
    if not requests or _ONLY_WORDS.search(requests[0]):
        return False
    return category_of(requests[:1], edited=True, used_tools=True) in ("fix", "feature", "refactor")


def _meanings(session_ids: list[UUID]) -> dict[UUID, list[float]]:
    """Of how each session begins."""
    stretches = Stretch.objects.filter(session__in=session_ids).order_by("session", "number", "-id")
    firsts = stretches.distinct("session").values_list("session", "vector")
    return {
        session_id: [value / length for value in vector]
        for session_id, vector in firsts
        if (length := math.hypot(*vector))
    }
