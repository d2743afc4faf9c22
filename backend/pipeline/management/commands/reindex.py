import time
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from backend.accounts.models import Organization
from backend.archive import work
from backend.archive.models import Session
from backend.pipeline.rebuild import reindex


class Command(BaseCommand):
    help = "Rebuilds all derived data from the originals. The workers do it, and search stays up."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--org", help="Only this organization.")
        parser.add_argument("--no-wait", action="store_true", help="Return once it is queued.")

    def handle(self, *args: Any, **options: Any) -> None:
        sessions = Session.objects.all()
        if name := options["org"]:
            if not Organization.objects.filter(name=name).exists():
                raise CommandError(f"No organization is named {name!r}.")
            sessions = sessions.filter(organization__name=name)
        self.stdout.write(f"Queued {reindex(sessions)} sessions. Stopping this loses nothing.")
        if options["no_wait"]:
            return
        pending, shown = work.pending().filter(session__in=sessions, live=False), 0
        while steps := pending.filter(attempts__lt=4).count():
            if steps != shown:
                self.stdout.write(f"{steps} steps are waiting for the workers.")
            shown = steps
            time.sleep(1)
        if failing := pending.count():
            raise CommandError(f"{failing} steps keep failing. The workers' log has the cause.")
        self.stdout.write("Done.")
