from typing import Any

from celery import shared_task
from celery.signals import task_prerun
from django.db import close_old_connections, connection

from backend.archive import encryption, erasure, retention, tidying, work
from backend.pipeline import rebuild, runner

DRAIN_SECONDS = 2
PACK_SESSIONS_AN_HOUR = 2000


@task_prerun.connect
def _check_connection(**_: Any) -> None:
    """Workers keep their connection, so they must notice when Postgres has restarted."""
    if not connection.in_atomic_block:
        close_old_connections()


@shared_task
def drain(queue: str) -> None:
    for job in runner.jobs(queue, DRAIN_SECONDS):
        job.run()


@shared_task
def sweep() -> None:
    """Finds work whose nudge was lost, whose delay has passed or whose worker died."""
    for queue in work.ready().values_list("queue", flat=True).distinct():
        work.nudge(queue)


@shared_task
def refresh_outdated() -> None:
    rebuild.refresh_outdated()


@shared_task
def tidy_blobs() -> None:
    tidying.collect_orphans()  # First, so that what packing replaces lasts until the next run.
    for session in tidying.sessions_to_pack()[:PACK_SESSIONS_AN_HOUR]:
        tidying.pack(session)


@shared_task
def apply_policies() -> None:
    retention.apply_retention()
    erasure.finish_erasing_organizations()
    encryption.enforce_policies()
