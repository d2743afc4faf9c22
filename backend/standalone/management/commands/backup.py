from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from backend.standalone.backup.take import take_backup


class Command(BaseCommand):
    help = "Copy the database, the blobs and the keys to a folder. The server may keep running."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, help="a new or empty folder")
        parser.add_argument("--without-keys", action="store_true", help="you keep them elsewhere")

    def handle(self, *, folder: Path | None, without_keys: bool, **_: Any) -> None:
        folder = (folder or Path(f"backscroll-backup-{timezone.now():%Y%m%dT%H%M%SZ}")).resolve()
        try:
            lost = take_backup(folder, with_keys=not without_keys)
        except OSError as error:
            raise CommandError(f"Could not write {folder}: {error}") from error
        if not without_keys:
            self.stdout.write("The backup holds the master key, so keep it private.")
        self.stdout.write(str(folder))
        if lost:
            raise CommandError(
                f"The backup lacks {len(lost)} blobs that the object store has lost, such as "
                f"{min(lost)}. Keep your older backups."
            )
