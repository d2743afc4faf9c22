"""`backscroll show`."""

from typing import Annotated, Any

import typer

from mcp_client.output import JsonFlag, counted, one_line, print_json, say


def register(app: typer.Typer) -> None:
    app.command()(show)


def show(
    session_id: Annotated[str, typer.Argument(help="Ours, the assistant's own, or a prefix.")],
    as_json: JsonFlag = False,
) -> None:
    """Show a session's facts, tokens and files. `transfer` gets its transcript."""
    from mcp_client.toolkit import Caller
    from mcp_client.tools.finding import get_session

    session = get_session(Caller(), session_id)
    if as_json:
        print_json(session)
        return
    say(one_line(session["title"]))
    for label, value in _facts(session).items():
        if value:
            say(f"  {label:10}{one_line(value)}")
    for use in session["files"]:
        say(f"  {use['how']:10}{one_line(use['path'])}")
    if more := session["counts"]["files"] - len(session["files"]):
        say(f"  and {counted(more, 'more file')}")


def _facts(session: dict[str, Any]) -> dict[str, object]:
    counts, usage = session["counts"], session["usage"]
    sizes = {"message": "messages", "tool call": "tool_calls", "sub-agent": "subagents"}
    sizes |= {"redaction": "redactions", "unreadable line": "bad_records"}
    return {
        "Id": f"{session['session_id']} ({session['client']}: {session['source_id']})",
        "Project": session["project_name"],
        "Branch": session["branch"],
        "Owner": session["owner"],
        "Model": session["model"],
        "Time": f"{session['started_at']} to {session['last_activity_at']}",
        "Holds": ", ".join(
            counted(counts[key], noun) for noun, key in sizes.items() if counts[key]
        ),
        "Tokens": f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out, "
        f"{usage['cache_read_tokens']:,} read from cache",
        "Link": session["link"],
    }
