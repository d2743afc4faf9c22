"""`backscroll sensitive`: what else is secret."""

from typing import Annotated

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, print_json, say

# All are matched in one pass, within a fixed amount of memory.
PATTERNS_MAX = 200

Pattern = Annotated[str, typer.Argument(help="A regular expression, in RE2 syntax.")]

sensitive = typer.Typer(help="Keep secrets out of your history.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(sensitive, name="sensitive")


@sensitive.command()
def add(pattern: Pattern) -> None:
    """Redact whatever matches a pattern, before it leaves this machine."""
    from hooks_installer.account.settings import changing_settings
    from hooks_installer.redaction import Redactor, check_pattern

    with changing_settings() as settings:
        settings.patterns = list(dict.fromkeys([*settings.patterns, pattern]))
        if len(settings.patterns) > PATTERNS_MAX:
            raise BackscrollError(f"The limit is {PATTERNS_MAX} patterns. Join some with |.")
        try:
            check_pattern(pattern)
            Redactor(settings.patterns)
        except ValueError as error:
            raise BackscrollError(str(error)) from error
    say("Added. For what was sent before, use `backscroll sensitive scrub`.")


@sensitive.command("list")
def list_patterns(as_json: JsonFlag = False) -> None:
    """List your patterns. The built-in kinds of secret are always redacted."""
    from hooks_installer.account.settings import load_settings

    patterns = load_settings().patterns
    if as_json:
        print_json({"patterns": patterns})
    else:
        say("\n".join(patterns) or "You have added no patterns.")


@sensitive.command()
def remove(pattern: Pattern) -> None:
    """Stop redacting a pattern that you added."""
    from hooks_installer.account.settings import changing_settings

    with changing_settings() as settings:
        if pattern not in settings.patterns:
            raise BackscrollError("You have no such pattern. See `backscroll sensitive list`.")
        settings.patterns.remove(pattern)
    say("Removed.")
