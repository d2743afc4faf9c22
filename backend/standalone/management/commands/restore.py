from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from backend.standalone.backup.folder import verified_manifest
from backend.standalone.backup.restore import restore
from backend.standalone.home import Home
from backend.standalone.preflight import require_stores
from backend.standalone.up import application_paused


class Command(BaseCommand):
    help = "Bring sessions back to a backup, keeping the erasures and revocations made since."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="what `backup` wrote")
        parser.add_argument(
            "--exactly",
            action="store_true",
            help="discard all that the database holds, later erasures and revocations too",
        )

    def handle(self, *, folder: Path, exactly: bool, **_: Any) -> None:
        manifest, home = verified_manifest(folder), Home.from_environment()
        require_stores()
        with application_paused(home):
            result = restore(folder, manifest, home, exactly)
        self.stdout.write(
            f"Restored the backup of {manifest.taken_at:%Y-%m-%d %H:%M} UTC. "
            f"Sessions: {result.sessions:,}. Left out as erased since: {result.left_out:,}.\n"
            "Laptops resend what came later when they next upload."
        )
