"""`backscroll inject`."""

from typing import Annotated

import typer

from hooks_installer.injection import choices
from mcp_client.output import JsonFlag, print_json, say, warn


def register(app: typer.Typer) -> None:
    app.command()(inject)


def inject(
    restore: Annotated[
        bool | None, typer.Option(help="The block at a session's start and after compaction.")
    ] = None,
    instruction: Annotated[
        bool | None, typer.Option(help="The instruction on when to store and vote.")
    ] = None,
    hints: Annotated[bool | None, typer.Option(help="Hints with a prompt.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show or choose what hooks add to an assistant's context on this machine."""
    chosen = dict(zip(choices.PARTS, (restore, instruction, hints), strict=True))
    saved = choices.saved_parts()
    wanted = [part for part, is_on in chosen.items() if is_on or (is_on is None and part in saved)]
    if wanted != saved:
        choices.save_parts(wanted)
    enabled = choices.enabled_parts()
    if enabled != wanted:
        warn("BACKSCROLL_INJECT overrides the saved choice.")
    if as_json:
        print_json({part: part in enabled for part in chosen})
    else:
        say("\n".join(f"{part}: {'on' if part in enabled else 'off'}" for part in chosen))
