"""Chooses what runs next: live sessions first, then each organization in turn."""

import time
from collections.abc import Iterator
from uuid import UUID

from django.db.models import BooleanField, Case, ExpressionWrapper, Q, When

from backend.archive import work

# By queue, in this process: the organization that was served last.
_last_served: dict[str, UUID] = {}


def next_job(queue: str) -> work.Job | None:
    served = Q(organization_id__lte=_last_served.get(queue, UUID(int=0)))
    order = ("-live", ExpressionWrapper(served, BooleanField()), "organization_id")
    # History goes newest first. Live work cannot: under load, its oldest would never run.
    within = (Case(When(live=True, then="due_at")), "-activity_at", "id")
    job = work.claim(work.ready().filter(queue=queue).order_by(*order, *within))
    if job is not None:
        _last_served[queue] = job.session.organization_id
    return job


def jobs(queue: str, seconds: float) -> Iterator[work.Job]:
    """Ends when nothing is ready. Past `seconds` it hands over, so that other tasks get a turn."""
    deadline = time.monotonic() + seconds
    while job := next_job(queue):
        yield job
        if time.monotonic() > deadline:
            work.nudge(queue)
            return
