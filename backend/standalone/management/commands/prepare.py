import contextlib
import time
from collections.abc import Iterator
from typing import Any

from botocore.exceptions import ClientError
from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from backend.accounts.models import Member, Role
from backend.accounts.people import add_member
from backend.accounts.signin import one_time_link
from backend.archive import blobs
from backend.common.connect import connect_command
from backend.common.database import hash64
from backend.common.errors import Problem
from backend.config import health

VARIABLES = {
    "database": "DATABASE_URL",
    "queue": "REDIS_URL",
    "object_store": "S3_BUCKET, S3_ENDPOINT_URL, S3_ACCESS_KEY_ID and S3_SECRET_ACCESS_KEY",
}


class Command(BaseCommand):
    help = "Check that the stores answer, and migrate the database. Safe to run twice at once."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--wait", type=float, default=0, help="seconds to wait for the stores")
        parser.add_argument("--skip-bucket", action="store_true", help="leave S3 unchecked")
        parser.add_argument("--admin", help="print a sign-in link; add this admin if there is none")
        parser.add_argument("--org", default="My team", help="that admin's organization")

    def handle(self, *, wait: float, skip_bucket: bool, admin: str, org: str, **_: Any) -> None:
        deadline = time.monotonic() + wait
        for store in ("database", "queue") if skip_bucket else VARIABLES:
            while error := _outage(store):
                if time.monotonic() > deadline:
                    name = store.replace("_", " ")
                    raise CommandError(f"Cannot use the {name}. Check {VARIABLES[store]}. {error}")
                time.sleep(0.5)
        with _alone():
            _migrate()
            if admin:
                self._welcome(admin, org)

    def _welcome(self, email: str, organization: str) -> None:
        admins = Member.objects.filter(role=Role.ADMIN, removed_at=None, user__is_active=True)
        try:
            first = admins.earliest("joined_at")
        except Member.DoesNotExist:
            try:
                first = add_member(email, organization, Role.ADMIN)
            except Problem as problem:
                raise CommandError(problem.detail) from None
        self.stdout.write(f"Sign in as {first} (the link works once):")
        self.stdout.write(f"  {one_time_link(first.user)}")
        self.stdout.write(f"Connect a laptop:\n  {connect_command()}")


def _outage(store: str) -> Exception | None:
    error = health.outage(store)
    if isinstance(error, ClientError) and error.response["Error"].get("Code") == "404":
        with contextlib.suppress(ClientError):
            blobs.client().create_bucket(Bucket=settings.S3_BUCKET)
        return health.outage(store)
    return error


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [hash64("prepare")])
        yield
        cursor.execute("SELECT pg_advisory_unlock(%s)", [hash64("prepare")])


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if unknown := sorted(loader.applied_migrations.keys() - loader.graph.nodes.keys()):
        raise CommandError(
            f"The database was migrated by a newer Backscroll ({'.'.join(unknown[0])}). "
            "Update the server, or restore a backup into an empty database."
        )
    if executor.migration_plan(loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
