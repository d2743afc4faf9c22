"""What must hold before the server starts: stores that answer, and a migrated database."""

import contextlib
import time
from collections.abc import Iterable, Iterator

from botocore.exceptions import ClientError
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from backend.archive import blobs
from backend.common.database import hash64
from backend.config import health
from backend.standalone.errors import StackError

VARIABLES = {
    "database": "DATABASE_URL",
    "queue": "REDIS_URL",
    "object_store": "S3_BUCKET, S3_ENDPOINT_URL, S3_ACCESS_KEY_ID and S3_SECRET_ACCESS_KEY",
}


def require_stores(stores: Iterable[str] = VARIABLES, wait_seconds: float = 0) -> None:
    deadline = time.monotonic() + wait_seconds
    for store in stores:
        while error := _outage(store):
            if time.monotonic() > deadline:
                name = store.replace("_", " ")
                raise StackError(f"Cannot use the {name}. Check {VARIABLES[store]}. {error}")
            time.sleep(0.5)


def _outage(store: str) -> Exception | None:
    error = health.outage(store)
    if isinstance(error, ClientError) and error.response["Error"].get("Code") == "404":
        with contextlib.suppress(ClientError):
            blobs.client().create_bucket(Bucket=settings.S3_BUCKET)
        return health.outage(store)
    return error


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """Several servers may start at once."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [hash64("prepare")])
        yield
        cursor.execute("SELECT pg_advisory_unlock(%s)", [hash64("prepare")])


def migrate() -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if unknown := executor.loader.applied_migrations.keys() - graph.nodes.keys():
        raise StackError(
            f"A newer Backscroll has migrated this database ({'.'.join(min(unknown))}). "
            "Update the server, or restore an older backup into an empty database."
        )
    if executor.migration_plan(graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
