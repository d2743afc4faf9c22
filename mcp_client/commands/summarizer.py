from dataclasses import asdict
from typing import Annotated

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, print_json, say


def register(app: typer.Typer) -> None:
    app.command()(summarizer)


def summarizer(
    session: Annotated[str, typer.Option(help="Only this session; else the newest first.")] = "",
    limit: Annotated[int, typer.Option(min=1, help="The most runs of the assistant.")] = 50,
    enable: Annotated[
        bool | None,
        typer.Option("--enable/--disable", help="Run by itself whenever a session ends, or not."),
    ] = None,
    until_ended: Annotated[bool, typer.Option("--until-ended", hidden=True)] = False,
    as_json: JsonFlag = False,
) -> None:
    """Have your own assistant write the summaries of your sessions."""
    from hooks_installer import summarizing
    from mcp_client.freshness import send_what_is_held
    from mcp_client.summarizer.jobs import summarize
    from mcp_client.toolkit import Caller

    if enable is not None:
        summarizing.choose(enable)
        if as_json:
            print_json({"enabled": enable})
        else:
            say(f"The summarizer {'will' if enable else 'will not'} run when a session ends.")
        return
    caller = Caller()
    if session:
        send_what_is_held(caller, session)
    outcome = summarize(caller.api, session, limit, until_ended=until_ended)
    if as_json:
        print_json(asdict(outcome))
    else:
        say(f"Summaries written by {outcome.provider}: {outcome.written}.")
    if outcome.problem:
        raise BackscrollError(f"The assistant failed; extractive summaries stay. {outcome.problem}")
