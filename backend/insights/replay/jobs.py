"""Replays are owed work, cached for each session and configuration.

Asking is idempotent, so a caller picks a long job up again by asking the same question.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Count

from backend.archive import codec, work
from backend.archive.messages import in_order
from backend.archive.models import Message, Session
from backend.common import jsonio
from backend.insights.replay import simulation
from backend.insights.replay.models import Replay
from backend.insights.replay.simulation import Measurement
from backend.transcripts.model import Kind
from hooks_installer import compression

Config = tuple[str, ...]
VERSION = f"{compression.VERSION}.{simulation.VERSION}"
_REPLAYED_KINDS = (Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.COMPACTION, Kind.CONTEXT)


@dataclass(frozen=True)
class Progress:
    """`measured` has the sessions that are ready, with a measurement for each configuration."""

    measured: dict[UUID, list[Measurement]]
    waiting: int


def replay_step(job: work.Job) -> None:
    session = job.session
    basis = _bases([session])[session.id]
    owed = list(Replay.objects.filter(session=session).exclude(basis=basis))
    if not owed:
        return
    messages = in_order(Message.objects.filter(session=session, kind__in=_REPLAYED_KINDS))
    measurements = simulation.replay(
        (message.entry for message in messages),
        session.client,
        [row.mechanisms.split(",") for row in owed],
    )
    for row, measurement in zip(owed, measurements, strict=True):
        row.basis = basis
        row.sealed_measurement = codec.seal(jsonio.dumps(measurement), session.key_id)
    with job.commit():
        Replay.objects.bulk_update(owed, ["basis", "sealed_measurement"])


REPLAY = work.Stage(
    "replay", "slow", replay_step, lambda: VERSION, follows_parsing=False, lease_seconds=300
)


def forget_replays(session: Session, _reason: str) -> None:
    """An example may hold part of a secret, which scrubbing would not recognise."""
    Replay.objects.filter(session=session).delete()


def measure(sessions: Sequence[Session], configs: Sequence[Config]) -> Progress:
    """Asks the workers for whatever is not cached. Measurements come only once all are ready."""
    names = [",".join(config) for config in configs]
    bases = _bases(sessions)
    rows = Replay.objects.filter(session__in=sessions, mechanisms__in=names)
    cached = {
        (session_id, name): basis
        for session_id, name, basis in rows.values_list("session", "mechanisms", "basis")
    }
    stale = [
        session
        for session in sessions
        if any(cached.get((session.id, name)) != bases[session.id] for name in names)
    ]
    if stale:
        under_way = set(
            work.owed()
            .filter(session__in=stale, stage=REPLAY.name)
            .values_list("session", flat=True)
        )
        for session in stale:
            if session.id not in under_way or any(
                (session.id, name) not in cached for name in names
            ):
                _ask(session, names)
        return Progress({}, len(stale))
    opened = {
        (row.session_id, row.mechanisms): jsonio.load_as(
            codec.unseal(row.sealed_measurement), Measurement
        )
        for row in rows
    }
    return Progress(
        {session.id: [opened[session.id, name] for name in names] for session in sessions}, 0
    )


@transaction.atomic
def _ask(session: Session, names: list[str]) -> None:
    if session.lock():
        rows = [
            Replay(organization_id=session.organization_id, session=session, mechanisms=name)
            for name in names
        ]
        Replay.objects.bulk_create(rows, ignore_conflicts=True)
        work.owe(session, REPLAY)


def _bases(sessions: Sequence[Session]) -> dict[UUID, str]:
    """A fork's history is marked as copied when its source arrives, with no new revision."""
    copies = Message.objects.filter(session__in=sessions, copied=True).values_list("session")
    counts = dict(copies.annotate(count=Count("id")))
    return {
        session.id: f"{VERSION}/{session.epoch}.{session.revision}.{counts.get(session.id, 0)}"
        for session in sessions
    }
