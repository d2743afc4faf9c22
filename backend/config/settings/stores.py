"""Postgres, Redis, S3 and the queue."""

from pathlib import Path
from typing import Any

import dj_database_url

from backend.config import environment as env


def _database(url: str) -> dict[str, Any]:
    try:
        if url.startswith(("postgresql://", "postgres://")):
            return dict(dj_database_url.parse(url))
    except ValueError:
        pass
    raise ValueError("a URL such as postgresql://user:password@host/name")


DATABASES = {"default": env.read("DATABASE_URL", None, "PostgreSQL with pgvector.", _database)}
DATABASES["default"] |= {"CONN_HEALTH_CHECKS": True, "DISABLE_SERVER_SIDE_CURSORS": True}
DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 3)
# Connections are kept by thread, and a store that is down is noticed at once, not after a wait.
DATABASES["default"]["CONN_MAX_AGE"] = 600

REDIS_URL = env.url(
    "REDIS_URL", None, "Redis or Valkey: the queue and counters.", schemes=("redis", "rediss")
)
_REDIS_TIMEOUTS = {"socket_connect_timeout": 1, "socket_timeout": 2}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": _REDIS_TIMEOUTS,
    }
}

S3_BUCKET = env.text("S3_BUCKET", None, "The bucket that holds the originals.")
S3_ENDPOINT_URL = env.url(
    "S3_ENDPOINT_URL", "", "An S3-compatible store; empty for AWS.", schemes=("https", "http")
)
S3_REGION = env.text("S3_REGION", "us-east-1", "The bucket's region.")
S3_ACCESS_KEY_ID = env.text("S3_ACCESS_KEY_ID", "", "Empty: boto3 finds its own credentials.")
S3_SECRET_ACCESS_KEY = env.text("S3_SECRET_ACCESS_KEY", "", "The secret of that access key.")

CACHE_DIR = env.read(
    "BACKSCROLL_CACHE_DIR",
    "~/.cache/backscroll",
    "Where downloaded programs and models are kept.",
    lambda value: Path(value).expanduser(),
)

CELERY_BROKER_URL = REDIS_URL
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# Postgres remembers what is owed, so a lost message costs only the wait for the next sweep.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "slow"
CELERY_TASK_TIME_LIMIT = 3000  # Below Redis's one-hour visibility timeout.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# Without this, Celery reconnects to Postgres around every task.
CELERY_DB_REUSE_MAX = 10_000
