"""Owed work. Postgres remembers it; the queue only nudges.

An app declares its stages in `stages.py`. A stage may run twice, late or never, so it computes
without a transaction and writes inside `job.commit()`.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Literal

from celery import current_app
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Case, Q, QuerySet, Sum, Value, When
from django.utils import timezone

from backend.archive.models import Message, Session, Work
from backend.common.errors import as_problem

logger = logging.getLogger(__name__)

Queue = Literal["pipeline", "slow", "models"]
# A step is short, so that a live turn never waits long behind a backfill.
STEP_BYTES = 4 * 2**20
RETRY_MAX_SECONDS = 3600
# How long a request works or waits before it leaves the rest to the workers.
RUN_HERE_SECONDS = 20


@dataclass(frozen=True)
class Stage:
    name: str
    queue: Queue
    run: Callable[["Job"], None]
    # When it changes, the stage starts each session again from revision 0.
    version: Callable[[], str] = lambda: "1"
    follows_parsing: bool = True
    # Lets a live session's turns be handled several at a time.
    live_delay_seconds: float = 0
    lease_seconds: float = 0


STAGES: dict[str, Stage] = {}


def register(stage: Stage) -> Stage:
    STAGES[stage.name] = stage
    return stage


def followers() -> list[Stage]:
    return [stage for stage in STAGES.values() if stage.follows_parsing]


class Superseded(Exception):
    """The session was erased or rewritten, or the lease passed to another worker."""


class Job:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.stage = STAGES[work.stage]
        self.session = Session.objects.select_related("organization").get(id=work.session_id)
        self.version = self.stage.version()
        # True on the first run, after a change of version and after `restart`.
        self.from_start = work.version != self.version
        self.since = 0 if self.from_start else work.done_revision
        self.reached = self.session.revision
        self._again_in: float | None = None
        self._started_at = timezone.now()

    def changes(self, max_bytes: int = STEP_BYTES) -> QuerySet[Message]:
        """The messages added or changed since the last commit; the rest come in a later run."""
        changed = Message.objects.filter(session=self.session, revision__gt=self.since)
        if self.reached - self.since > 1:
            total = 0
            sizes = changed.values_list("revision").annotate(bytes=Sum("size"))
            for revision, size in sizes.order_by("revision")[:200]:
                total += size + max_bytes / 200
                if total >= max_bytes and revision < self.reached:
                    self.reached = revision
                    self.again()
                    break
        return changed.filter(revision__lte=self.reached).order_by("position")

    def again(self, seconds: float = 0) -> None:
        self._again_in = seconds

    @contextmanager
    def commit(self) -> Iterator[None]:
        """A transaction that also records `reached`. Raises Superseded rather than write late."""
        with transaction.atomic():
            if not self.session.lock() or not self._held().update(
                version=self.version, done_revision=self.reached
            ):
                raise Superseded
            yield

    def run(self) -> Exception | None:
        """Returns the failure, if any, once it has been recorded for a retry."""
        try:
            self.stage.run(self)
        except Superseded:
            self.again()
        except Exception as error:
            self._postpone(error)
            return error
        self._finish()
        return None

    def _held(self) -> QuerySet[Work]:
        return Work.objects.filter(id=self.work.id, lease=self.work.lease)

    def _finish(self) -> None:
        seconds = self._again_in
        next_due = None if seconds is None else timezone.now() + timedelta(seconds=seconds)
        # What was asked during this run is no older than it, and so joins the back of the queue.
        asked_again = Q(asked__gt=self.work.asked)
        self._held().update(
            due_at=Case(When(asked_again, then=Value(self._started_at)), default=Value(next_due)),
            lease=None,
            leased_until=None,
            attempts=0,
            error="",
        )

    def _postpone(self, error: Exception) -> None:
        outage = as_problem(error) is not None
        logger.error("Stage %s failed for %s", self.stage.name, self.session.id, exc_info=error)
        seconds = min(2 ** min(self.work.attempts, 20), 15 if outage else RETRY_MAX_SECONDS)
        self._held().update(
            lease=None,
            leased_until=timezone.now() + timedelta(seconds=seconds),
            error=type(error).__name__,
        )


def owe(session: Session, *stages: Stage, live: bool = True, at_once: bool = False) -> None:
    """Call it in the transaction that creates the debt."""
    now = timezone.now()
    may_wait = live and not session.ended and not at_once
    delays = [stage.live_delay_seconds if may_wait else 0 for stage in stages]
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO archive_work AS work (organization_id, session_id, live, activity_at,
                stage, queue, due_at, version, done_revision, asked, attempts, error)
            SELECT %s, %s, %s, %s, *, '', 0, 1, 0, ''
            FROM unnest(%s::text[], %s::text[], %s::timestamptz[])
            ON CONFLICT (session_id, stage) DO UPDATE SET
                asked = work.asked + 1, queue = excluded.queue,
                activity_at = excluded.activity_at,
                live = excluded.live OR (work.live AND work.due_at IS NOT NULL),
                due_at = least(work.due_at, excluded.due_at)
            """,
            [
                *(session.organization_id, session.id, live, session.last_activity_at),
                [stage.name for stage in stages],
                [stage.queue for stage in stages],
                [now + timedelta(seconds=delay) for delay in delays],
            ],
        )
    for queue in {stage.queue for stage, delay in zip(stages, delays, strict=True) if not delay}:
        # A backfill's slow work waits for the sweep, which leaves the cores to parsing.
        if live or queue == "pipeline":
            transaction.on_commit(partial(nudge, queue))


def restart(session: Session, *stages: Stage, live: bool = False) -> None:
    """Owes the stages from revision 0, and voids any run of them that is in flight."""
    Work.objects.filter(session=session, stage__in=[stage.name for stage in stages]).update(
        version="", done_revision=0, lease=None, leased_until=None, attempts=0
    )
    owe(session, *stages, live=live)


def nudge(queue: str) -> None:
    try:
        current_app.send_task("backend.pipeline.tasks.drain", (queue,), queue=queue, expires=60)
    except Exception as error:
        logger.warning("The queue is down (%s); the sweep will catch up", type(error).__name__)


def owed() -> QuerySet[Work]:
    return Work.objects.filter(due_at__isnull=False)


def pending() -> QuerySet[Work]:
    """Owed now or soon; not what a stage has only asked to look at again once a session is idle."""
    return Work.objects.filter(due_at__lte=timezone.now() + timedelta(minutes=2))


def ready() -> QuerySet[Work]:
    now = timezone.now()
    free = Q(leased_until=None) | Q(leased_until__lte=now)
    return Work.objects.filter(free, due_at__lte=now, stage__in=STAGES)


@transaction.atomic
def claim(candidates: QuerySet[Work]) -> Job | None:
    """Leases the first of `candidates`, an ordered part of `ready()`."""
    work = next(iter(candidates.select_for_update(skip_locked=True, of=["self"])[:1]), None)
    if work is None:
        return None
    seconds = STAGES[work.stage].lease_seconds or settings.LEASE_SECONDS
    # A step that outlasted its lease gets longer each time, and so cannot loop for ever.
    work.leased_until = timezone.now() + timedelta(seconds=seconds * min(work.attempts + 1, 20))
    work.lease = uuid.uuid4()
    work.attempts += 1
    work.save(update_fields=["lease", "leased_until", "attempts"])
    return Job(work)


def run_here(
    stage: Stage, sessions: QuerySet[Session], may_run: Callable[[], bool] = lambda: True
) -> None:
    """For a caller who needs the result now: does the work, or waits for the worker that has it."""
    deadline = time.monotonic() + RUN_HERE_SECONDS
    waiting = owed().filter(session__in=sessions.values("id"), stage=stage.name, error="")
    while time.monotonic() < deadline and waiting.exists():
        free = ready().filter(id__in=waiting.values("id"))
        if may_run() and (job := claim(free)):
            job.run()
        else:
            free.filter(live=False).update(live=True)
            time.sleep(0.1)
