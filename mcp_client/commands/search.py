"""`backscroll search`, and the commands that find by file, error and project."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from mcp_client.output import JsonFlag, one_line, print_json, print_table, say, warn

Project = Annotated[str | None, typer.Option(help="A name from `backscroll projects`.")]
Scope = Annotated[str | None, typer.Option(help="mine, team or org. By default the widest.")]
Limit = Annotated[int | None, typer.Option(help="How many to show.")]
Cursor = Annotated[str | None, typer.Option(help="Go on from an earlier page.")]
Row = dict[str, Any]


def register(app: typer.Typer) -> None:
    # A query may well be a flag, such as --no-verify.
    app.command(context_settings={"ignore_unknown_options": True})(search)
    app.command()(files)
    app.command()(brief)
    app.command(context_settings={"ignore_unknown_options": True})(fix)
    app.command()(projects)


def search(
    query: Annotated[list[str] | None, typer.Argument(help="With none, the newest.")] = None,
    project: Project = None,
    file: Annotated[str | None, typer.Option(help="Only sessions that touched it.")] = None,
    record_type: Annotated[
        str | None, typer.Option("--type", help="session, subagent or memory.")
    ] = None,
    scope: Scope = None,
    date_from: Annotated[str | None, typer.Option("--from", help="A date or time.")] = None,
    date_to: Annotated[str | None, typer.Option("--to", help="A date or time.")] = None,
    limit: Limit = None,
    cursor: Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """Find sessions by a question, a name, an error or a quoted phrase."""
    given = {"query": " ".join(query or ()), "project_name": project, "file_path": file}
    given |= {"record_type": record_type, "date_from": date_from, "date_to": date_to}
    given |= {"scope": scope, "cursor": cursor}
    if as_json:
        print_json(_call("search_sessions", **given, limit=limit))
        return
    from mcp_client.toolkit import Caller

    # A terminal has room for whole highlights.
    body = {name: value for name, value in (given | {"limit": limit}).items() if value is not None}
    _print(Caller().api.post("search", body), "sessions", _highlights, as_json=False)


def files(
    path: Annotated[str, typer.Argument(help="A file, a folder or a bare name.")],
    project: Project = None,
    scope: Scope = None,
    limit: Limit = None,
    cursor: Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """List the sessions that changed or read a file."""
    given = {"file_path": path, "project_name": project, "scope": scope, "cursor": cursor}
    _print(_call("search_by_filename", **given, limit=limit), "sessions", _uses, as_json)


def brief(
    path: str,
    snippet: Annotated[str | None, typer.Option(help="Find the edit that wrote it.")] = None,
    project: Project = None,
    scope: Scope = None,
    limit: Limit = None,
    as_json: JsonFlag = False,
) -> None:
    """Tell who changed a file, when and why."""
    given = {"path": path, "snippet": snippet, "project_name": project, "scope": scope}
    _print(_call("file_brief", **given, limit=limit), "sessions", _chapter, as_json)


def fix(
    error: Annotated[list[str] | None, typer.Argument(help="With none, standard input.")] = None,
    project: Project = None,
    scope: Scope = None,
    limit: Limit = None,
    as_json: JsonFlag = False,
) -> None:
    """Find who has hit an error, and what fixed it."""
    text = " ".join(error) if error else sys.stdin.buffer.read().decode(errors="replace")
    result = _call("find_fix", error=text, project_name=project, scope=scope, limit=limit)
    _print(result, "fixes", _remedy, as_json)


def projects(scope: Scope = None, as_json: JsonFlag = False) -> None:
    """List projects."""
    page = _call("list_projects", scope=scope)
    found = page["projects"]
    while page["next_cursor"]:
        page = _call("list_projects", scope=scope, cursor=page["next_cursor"])
        found += page["projects"]
    if as_json:
        print_json({"projects": found})
    else:
        rows = [(row["name"], row["sessions"], row["last_activity_at"][:10]) for row in found]
        print_table(("Project", "Sessions", "Last active"), rows)


def _call(name: str, **arguments: object) -> Row:
    from mcp_client.toolkit import Caller, all_tools

    return all_tools()[name].call(Caller(), arguments)


def _print(result: Row, key: str, lines_of: Callable[[Row], list[str]], as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    for row in result[key]:
        facts = (row.get("project_name"), row.get("client"), row.get("owner"))
        say(f"{(row.get('session_id') or '')[:8]}  {one_line(row['title'])}")
        about = " · ".join(filter(None, (row["started_at"][:10], *facts)))
        for line in (about, *lines_of(row), row["link"]):
            say(f"    {line}".replace("\n", "\n    "))
        say()
    for note in result.get("notes", ()):
        warn(note)
    if result.get("next_cursor"):
        warn(f"For more, add --cursor {result['next_cursor']}")


def _highlights(row: Row) -> list[str]:
    return [f"> {one['text'] if isinstance(one, dict) else one}" for one in row["highlights"]]


def _uses(row: Row) -> list[str]:
    return [f"{use['how']:6} {one_line(use['path'])}" for use in row["files"]]


def _diffs(changes: list[Row]) -> list[str]:
    return [
        f"{change['how']} {one_line(change['path'])} (+{change['added']} -{change['removed']})"
        + "".join(f"\n  {line}" for line in change["diff"].splitlines())
        for change in changes
    ]


def _chapter(row: Row) -> list[str]:
    said = {"Asked": row["request"], "Reasoning": row["reasoning"]}
    reasons = [f"{label}: {text}" for label, text in said.items() if text]
    return reasons + (_diffs(row["changes"]) or _uses(row))


def _remedy(row: Row) -> list[str]:
    lines = [f"$ {row['command']}", row["error"]]
    if not row["resolved"]:
        return [*lines, "Never resolved."]
    steps = [*_diffs(row["edits"]), *(f"$ {command}" for command in row["commands"])]
    return [*lines, "It passed after:" if steps else "It passed when run again.", *steps]
