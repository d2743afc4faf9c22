from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from backend.accounts.models import User
from backend.accounts.signin import one_time_link, reset_credentials


class Command(BaseCommand):
    help = "Print a one-time sign-in link for a person."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument(
            "--reset", action="store_true", help="Also remove their password and second factor."
        )

    def handle(self, *, email: str, reset: bool, **_: Any) -> None:
        people = User.objects.exclude(memberships__is_service=True)
        user = people.filter(email=email.strip().lower(), is_active=True).first()
        if user is None:
            raise CommandError(f"Nobody has the address {email!r}. Add them with `adduser`.")
        if reset:
            reset_credentials(user)
        self.stdout.write(one_time_link(user))
