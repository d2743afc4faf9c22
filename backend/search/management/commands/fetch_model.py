from typing import Any

from django.core.management.base import BaseCommand, CommandError

from backend.search.embedding import providers


class Command(BaseCommand):
    help = "Downloads the embedding model now, rather than when it is first needed."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        try:
            providers.fetch_model()
        except providers.NoModel as reason:
            raise CommandError(f"{reason} Search will be by keyword only.") from None
