"""Settings for tools that touch no store: type checks, migrations' generation, references."""

import os

for _name, _value in {
    "DATABASE_URL": "postgresql://127.0.0.1:1/offline",
    "REDIS_URL": "redis://127.0.0.1:1",
    "S3_BUCKET": "offline",
    "BACKSCROLL_SECRET_KEY": "offline" * 8,
    "BACKSCROLL_MASTER_KEY": "A" * 43 + "=",
}.items():
    os.environ.setdefault(_name, _value)

from backend.config.settings import *  # noqa: E402
