from typing import Annotated, Any
from urllib.parse import quote

import typer

from mcp_client.output import JsonFlag, one_line, print_json, say


def register(app: typer.Typer) -> None:
    app.command()(signals)


def signals(
    project: Annotated[str, typer.Option(help="By default, this folder's.")] = "",
    everywhere: Annotated[bool, typer.Option("--all", help="Every project.")] = False,
    state: Annotated[str, typer.Option(help="open, acted_on, dismissed or resolved.")] = "open",
    days: Annotated[int | None, typer.Option(help="The window's length.")] = None,
    date_to: Annotated[str | None, typer.Option(help="The last day of a past window.")] = None,
    dismiss: Annotated[str, typer.Option(metavar="ID", help="Keep one quiet.")] = "",
    acted_on: Annotated[str, typer.Option(metavar="ID", help="Mark one as acted on.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Show where tokens and time go, with evidence and a fix."""
    from hooks_installer.capture import labels_to_send
    from mcp_client.toolkit import Caller

    caller = Caller()
    for signal_id, new_state in ((dismiss, "dismissed"), (acted_on, "acted_on")):
        if signal_id:
            caller.api.patch(f"signals/{quote(signal_id, safe='')}", {"state": new_state})
    asked = {"project_name": project, "state": state, "days": days, "date_to": date_to}
    labels = {} if project or everywhere else labels_to_send(caller.cwd)
    given = {name: value for name, value in asked.items() if value is not None}
    result = caller.api.post("signals", given | {"labels": labels})
    if as_json:
        print_json(result)
        return
    for signal in result["signals"]:
        _print(signal)
    if not result["signals"]:
        say(f"No signal is {state.replace('_', ' ')}{' here; try --all' if labels else ''}.")
    say(result["note"])


def _print(signal: dict[str, Any]) -> None:
    say(f"{signal['title']}  ({signal['id']})")
    say(f"  {one_line(signal['summary'])}")
    if savings := signal["projected_savings"]:
        say(f"  About {savings['tokens_per_week']:,} tokens a week: {savings['formula']}")
    if signal["recommendation"]:
        say(f"  Do: {one_line(signal['recommendation'])}")
    for item in signal["evidence"]:
        say(f"  - {one_line(item['detail'] or item['title'])}  {item['link']}")
    say()
