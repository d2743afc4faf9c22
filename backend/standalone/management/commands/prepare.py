from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from backend.accounts.models import Member, Role
from backend.accounts.people import add_member
from backend.accounts.signin import one_time_link
from backend.archive.encryption import check_master_key
from backend.common.connect import connect_command
from backend.standalone import preflight


class Command(BaseCommand):
    help = "Check that the stores answer, and migrate the database. Safe to run twice at once."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--wait", type=float, default=0, help="seconds to wait for the stores")
        parser.add_argument("--skip-bucket", action="store_true", help="leave S3 unchecked")
        parser.add_argument("--admin", help="print a sign-in link; add this admin if there is none")
        parser.add_argument("--org", default="My team", help="that admin's organization")

    def handle(self, *, wait: float, skip_bucket: bool, admin: str, org: str, **_: Any) -> None:
        stores = ["database", "queue", *([] if skip_bucket else ["object_store"])]
        preflight.require_stores(stores, wait)
        with preflight.alone():
            preflight.migrate()
            check_master_key()
            if admin:
                self._welcome(admin, org)

    def _welcome(self, email: str, organization: str) -> None:
        admins = Member.objects.filter(role=Role.ADMIN, removed_at=None, user__is_active=True)
        first = admins.order_by("joined_at").first() or add_member(email, organization, Role.ADMIN)
        self.stdout.write(f"Sign in as {first} (the link works once):")
        self.stdout.write(f"  {one_time_link(first.user)}")
        self.stdout.write(f"Connect a laptop:\n  {connect_command()}")
