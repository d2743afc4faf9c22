"""Signals as one viewer may know them.

The detectors run again on the viewer's own visible sessions, so no count, total or name in a
signal can come from a session that they may not read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.archive.rows import message_link, session_link
from backend.common.errors import NotFound
from backend.insights.signals.detectors import detect
from backend.insights.signals.loading import in_reach, load_window
from backend.insights.signals.models import Signal, State
from backend.insights.signals.scanning import record, signal_id
from backend.insights.signals.trace import Evidence, Finding, Window

# What a request can read. Past this, the workers' scan says which sessions matter.
VIEW_MAX_SESSIONS = 1500
VIEW_MAX_SIGNALS = 100
EVIDENCE_SHOWN = 5
WINDOW_MAX_DAYS = 366
CHOSEN_STATES = (State.OPEN.value, State.ACTED.value, State.DISMISSED.value)


class EvidenceRow(TypedDict):
    session_id: UUID
    message_id: str | None
    title: str
    detail: str
    link: str


class Savings(TypedDict):
    tokens_per_week: int
    formula: str


class SignalRow(TypedDict):
    id: str
    pattern: str
    title: str
    scope: str
    state: str
    project_name: str | None
    summary: str
    evidence: list[EvidenceRow]
    evidence_count: int
    recommendation: str
    projected_savings: Savings | None


@dataclass(frozen=True)
class Outlook:
    signals: list[SignalRow]  # In every state, the largest first.
    note: str  # Which window this is.

    def in_state(self, state: str = State.OPEN) -> list[SignalRow]:
        return [signal for signal in self.signals if signal["state"] == state]


def outlook(
    viewer: Member,
    *,
    projects: Sequence[Project] | None = None,
    end: datetime | None = None,
    days: int | None = None,
) -> Outlook:
    """It changes nothing. With `end` or `days`, another window than the trailing one."""
    window, findings, is_partial = _findings(viewer, end, days)
    wanted = {project.id for project in projects or ()}
    in_projects = {trace.id for trace in window.history if trace.project_id in wanted}
    current = list(findings)
    if projects is not None:
        findings = {
            identity: finding
            for identity, finding in findings.items()
            if any(item.session_id in in_projects for item in finding.evidence)
        }
    states = dict(Signal.objects.filter(id__in=findings).values_list("id", "state"))
    shown = {item.session_id for f in findings.values() for item in f.evidence[:EVIDENCE_SHOWN]}
    sessions = Session.objects.select_related("project").in_bulk(shown)
    rows = []
    for identity, finding in findings.items():
        state = states.get(identity, State.OPEN)
        if state == State.RESOLVED and end is None:
            state = State.OPEN  # It has come back since the last scan.
        rows.append(_row(identity, finding, state, window.days, sessions))
    rows.sort(key=lambda row: -(findings[row["id"]].tokens or 0))
    if end is None and days is None:
        rows += _resolved(viewer, projects, current)
    note = f"From {window.start:%Y-%m-%d} to {window.end:%Y-%m-%d}."
    if is_partial:
        note += f" Only the newest {VIEW_MAX_SESSIONS:,} sessions were read."
    return Outlook(rows, note)


def _resolved(
    viewer: Member, projects: Sequence[Project] | None, current: list[str]
) -> list[SignalRow]:
    """Those that have stopped, if the viewer can read every session that they rested on."""
    visible = Session.objects.visible_to(viewer)
    hidden = Signal.sessions.through.objects.exclude(session__in=visible).values("signal")
    signals = _concerning(viewer).filter(state=State.RESOLVED).exclude(id__in=hidden)
    signals = signals.exclude(id__in=current)
    rows = []
    for signal in signals.order_by("-changed_at").prefetch_related("sessions__project")[
        :VIEW_MAX_SIGNALS
    ]:
        sessions = {session.id: session for session in signal.sessions.all()}
        if any(projects is None or session.project in projects for session in sessions.values()):
            summary = (
                f"The pattern stopped, and this resolved itself on {signal.changed_at:%Y-%m-%d}."
            )
            evidence = [Evidence(session_id, "") for session_id in sessions]
            finding = Finding(signal.pattern, signal.scope, (), summary, "", evidence)
            rows.append(_row(signal.id, finding, State.RESOLVED, 1, sessions))
    return rows


@transaction.atomic
def set_state(identity: str, state: str, *, actor: Member) -> None:
    """Anyone who can see a signal may; a shared one changes for all who see it."""
    finding = _findings(actor, None, None)[1].get(identity)
    if finding is None:
        raise NotFound("No current signal that you can see has that id.", code="signal_not_found")
    if not Signal.objects.filter(id=identity).exists():
        record(actor.organization_id, [finding])
    signal = Signal.objects.get(id=identity)
    signal.state, signal.changed_at = state, timezone.now()
    signal.save(update_fields=["state", "changed_at"])
    audit.record("signal.changed", actor=actor, subject=signal, state=state)


def _concerning(viewer: Member) -> QuerySet[Signal]:
    return Signal.objects.filter(
        Q(member=None) | Q(member=viewer), organization=viewer.organization_id
    )


def _findings(
    viewer: Member, end: datetime | None, days: int | None
) -> tuple[Window, dict[str, Finding], bool]:
    is_trailing = end is None and days is None
    end, days = end or timezone.now(), days or settings.SIGNALS_WINDOW_DAYS
    visible = Session.objects.visible_to(viewer)
    reach = in_reach(visible, end, days).values_list("id", flat=True)
    ids = list(reach[: VIEW_MAX_SESSIONS + 1])
    is_partial = len(ids) > VIEW_MAX_SESSIONS
    if is_partial and is_trailing:
        links = Signal.sessions.through.objects.filter(session__in=visible)
        current = (
            _concerning(viewer).filter(id__in=links.values("signal")).exclude(state=State.RESOLVED)
        )
        largest = current.order_by("-tokens").values("id")[:VIEW_MAX_SIGNALS]
        rested_on = links.filter(signal__in=largest).values("session")
        ids, is_partial = list(reach.filter(id__in=rested_on)[:VIEW_MAX_SESSIONS]), False
    window = load_window(viewer.organization, visible, ids, end, days)
    findings = {
        signal_id(viewer.organization_id, finding): finding
        for finding in detect(window)
        if finding.member_id in (None, viewer.id)
    }
    return window, findings, is_partial


def _row(
    identity: str, finding: Finding, state: str, days: int, sessions: dict[UUID, Session]
) -> SignalRow:
    evidence = [item for item in finding.evidence[:EVIDENCE_SHOWN] if item.session_id in sessions]
    projects = {sessions[item.session_id].project for item in evidence}
    project = projects.pop() if len(projects) == 1 else None
    savings = None
    if finding.tokens is not None:
        savings = Savings(
            tokens_per_week=round(finding.tokens * 7 / days),
            formula=f"{finding.formula} × 7 ÷ {days} days",
        )
    return SignalRow(
        id=identity,
        pattern=finding.pattern,
        title=finding.pattern.replace("_", " ").capitalize(),
        scope=finding.scope,
        state=str(state),
        project_name=project.name if project else None,
        summary=finding.summary,
        evidence=[
            EvidenceRow(
                session_id=item.session_id,
                message_id=item.message_id or None,
                title=sessions[item.session_id].title,
                detail=item.detail,
                link=message_link(item.message_id)
                if item.message_id
                else session_link(item.session_id),
            )
            for item in evidence
        ],
        evidence_count=len(finding.evidence),
        recommendation=finding.recommendation,
        projected_savings=savings,
    )
