from typing import Annotated

import typer

from mcp_client.output import JsonFlag, print_json, say, warn


def register(app: typer.Typer) -> None:
    app.command()(handoff)


def handoff(
    session_id: Annotated[str, typer.Argument(help="By default, the session that runs this.")] = "",
    diffs: Annotated[bool, typer.Option(help="Include the newest diffs.")] = True,
    max_diff_lines: int = 50,
    as_json: JsonFlag = False,
) -> None:
    """Print what is needed to carry a session on, in any assistant."""
    from mcp_client.toolkit import Caller
    from mcp_client.tools import documents

    result = documents.handoff(Caller(), session_id, diffs, max_diff_lines)
    if as_json:
        print_json(result)
        return
    if "warning" in result:
        warn(result["warning"])
    say(result["handoff_document"].rstrip())
