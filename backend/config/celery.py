import gc
import os
from typing import Any

from celery import Celery
from celery.signals import worker_init

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.config.settings")


def _every(seconds: float, task: str, queue: str = "slow") -> dict[str, object]:
    return {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": seconds}}


@worker_init.connect
def _collect_less_often(**_: Any) -> None:
    """Parsing and indexing make millions of objects and almost no cycles."""
    gc.freeze()
    gc.set_threshold(50_000)


app = Celery("backscroll")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
app.conf.beat_schedule = {
    "sweep": _every(3, "backend.pipeline.tasks.sweep", "pipeline"),
    "refresh": _every(600, "backend.pipeline.tasks.refresh_outdated"),
    "policies": _every(60, "backend.pipeline.tasks.apply_policies"),
    "embed": _every(30, "backend.search.tasks.embed_documents"),
    "signals": _every(30, "backend.insights.tasks.scan_for_signals"),
    "tidy": _every(3600, "backend.pipeline.tasks.tidy_blobs"),
}
