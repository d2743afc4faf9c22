"""`backscroll recall`: the lcm tools, from the shell."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mcp_client.output import JsonFlag, counted, one_line, print_json, say, warn

recall = typer.Typer(help="Search summaries and messages, and follow them.", no_args_is_help=True)

Folder = Annotated[Path, typer.Option(help="A folder of the project.")]
Id = Annotated[str, typer.Option("--id", help="A sum_… or msg_… id.")]


def register(app: typer.Typer) -> None:
    app.add_typer(recall, name="recall")


def _call(tool: str, cwd: Path, **arguments: object) -> dict[str, Any]:
    from mcp_client.toolkit import Caller, all_tools

    return all_tools()[tool].call(Caller(cwd.expanduser().absolute()), arguments)


@recall.command()
def search(
    query: Annotated[str, typer.Option(help="Words, or a pattern with --mode regex.")],
    cwd: Folder = Path(),
    mode: Annotated[str, typer.Option(help="full_text or regex.")] = "full_text",
    scope: Annotated[str, typer.Option(help="messages, summaries or both.")] = "both",
    sort: Annotated[str, typer.Option(help="relevance, recency or hybrid.")] = "relevance",
    since: Annotated[str, typer.Option(help="An ISO date or time.")] = "",
    before: Annotated[str, typer.Option(help="An ISO date or time.")] = "",
    everywhere: Annotated[bool, typer.Option("--all", help="Search every project.")] = False,
    session: Annotated[str, typer.Option(help="Search only this session.")] = "",
    limit: int = 20,
    as_json: JsonFlag = False,
) -> None:
    """Find messages and summaries."""
    asked = {"query": query, "mode": mode, "scope": scope, "sort": sort, "limit": limit}
    within = {"since": since, "before": before, "all": everywhere, "session_id": session}
    found = _call("lcm_grep", cwd, **asked, **within)
    if as_json:
        print_json(found)
        return
    for hit in (*found["messages"], *found["summaries"]):
        under = f" under {' '.join(hit['summary_ids'])}" if hit.get("summary_ids") else ""
        say(f"{_heading(hit)}{under}\n  {one_line(hit['snippet'])}")
    if "hint" in found:
        warn(found["hint"])


@recall.command()
def describe(node_id: Id, cwd: Folder = Path(), as_json: JsonFlag = False) -> None:
    """Print a summary, and the ids above and below it."""
    summary = _call("lcm_describe", cwd, id=node_id)
    if as_json:
        print_json(summary)
        return
    say(f"{_heading(summary)}, by {summary['made_by']}\n\n{summary['content']}\n")
    for name in ("parent", "child", "message"):
        if ids := summary[f"{name}_ids"]:
            say(f"{name.capitalize()} ids: {' '.join(ids)}")


@recall.command()
def expand(
    node_id: Id,
    cwd: Folder = Path(),
    max_depth: int = 3,
    include_messages: Annotated[
        bool, typer.Option("--include-messages", help="Go down to the exact messages.")
    ] = False,
    max_tokens: int | None = None,
    cursor: str = "",
    as_json: JsonFlag = False,
) -> None:
    """Print all that is under a summary, or the whole of a message or a shortened result."""
    asked = {"id": node_id, "max_depth": max_depth, "include_messages": include_messages}
    page = _call("lcm_expand", cwd, **asked, max_tokens=max_tokens, cursor=cursor)
    if as_json:
        print_json(page)
        return
    if "content" in page:
        say(page["content"])
    for piece in (*page.get("summaries", ()), *page.get("messages", ())):
        say(f"--- {_heading(piece)}\n{piece['content']}")
    if page["truncated"]:
        warn(f"There is more: add --cursor {page['next_cursor']}")


def _heading(node: dict[str, Any]) -> str:
    if "role" in node:
        what, at = " ".join((node["role"], node.get("tool", ""))).strip(), node["at"]
    else:
        what, at = (
            f"{node['kind']} of {counted(node['message_count'], 'message')}",
            node["ended_at"],
        )
    return one_line(f"{node['id']} {what} {at or ''}")
