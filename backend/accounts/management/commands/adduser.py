from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from backend.accounts.keys import create_key
from backend.accounts.models import Role
from backend.accounts.people import add_member
from backend.accounts.signin import one_time_link
from backend.common.errors import Problem


class Command(BaseCommand):
    help = "Adds a member, creating what is missing. The last line printed is an API key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--org", required=True, help="The organization's name.")
        parser.add_argument("--role", choices=Role.values, help="The first member is an admin.")
        parser.add_argument("--team", help="A team to join.")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            member = add_member(options["email"], options["org"], options["role"], options["team"])
        except Problem as problem:
            raise CommandError(problem.detail) from None
        _, secret = create_key(member, "From the server's console", actor=member)
        self.stdout.write(f"{member} is in {member.organization} as {member.role}.")
        self.stdout.write(f"Sign in once with: {one_time_link(member.user)}")
        self.stdout.write(f"API key, shown only now:\n{secret}")
