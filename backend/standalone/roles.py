"""The commands of the server's processes: the same under `up`, Compose and Kubernetes."""

import sys
from collections.abc import Sequence

QUEUES = ("pipeline", "slow", "models")
PYTHON = (sys.executable, "-P")
# Celery's warning about root would be the one line of its log that is not JSON.
CELERY = (*PYTHON, "-Wignore:You're running", "-m", "celery", "-q", "--app=backend.config.celery")


def web(bind: str) -> list[str]:
    config = "--config=python:backend.standalone.gunicorn_config"
    return [*PYTHON, "-m", "gunicorn", config, f"--bind={bind}", "backend.config.wsgi"]


def worker(queues: Sequence[str], concurrency: int) -> list[str]:
    options = [f"--queues={','.join(queues)}", f"--concurrency={concurrency}"]
    # Workers share everything through PostgreSQL, so they need not hear of one another.
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return [*CELERY, "--skip-checks", "worker", "--hostname=backscroll@%h", *options]


def beat() -> list[str]:
    return [*CELERY, "--skip-checks", "beat", "--scheduler=celery.beat:Scheduler"]


def manage(*arguments: str) -> list[str]:
    return [*PYTHON, "-m", "backend.manage", *arguments]
