import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.config.settings")


def _every(seconds: float, task: str, queue: str = "slow") -> dict[str, object]:
    return {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": seconds}}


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
