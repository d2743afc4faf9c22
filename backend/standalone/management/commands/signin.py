from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from backend.accounts.models import User
from backend.accounts.signin import one_time_link


class Command(BaseCommand):
    help = "Print a one-time sign-in link for a person."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **_: Any) -> None:
        user = User.objects.filter(email=email.strip().lower(), is_active=True).first()
        if user is None:
            raise CommandError(f"Nobody has the address {email!r}. Add them with `adduser`.")
        self.stdout.write(one_time_link(user))
