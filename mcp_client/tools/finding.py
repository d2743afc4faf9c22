"""Tools that find past sessions: by words, by file, by error and by id."""

from typing import Any, Literal

from mcp_client.toolkit import Caller, Result, Scope, session_path, tool

RecordType = Literal["session", "subagent", "memory"]


def _ask(caller: Caller, route: str, /, **given: Any) -> Result:
    """By POST, as pasted text can be longer than a URL may be."""
    body = {name: value for name, value in given.items() if value is not None}
    result: Result = caller.api.post(route, body | {"compact": True})
    return result


@tool(recalls=True)
def search_sessions(
    caller: Caller,
    query: str = "",
    project_name: str | None = None,
    file_path: str | None = None,
    record_type: RecordType | None = None,
    scope: Scope | None = None,
    date_from: str | None = None,
    date_to: str | None = None,
    limit: int = 5,
    cursor: str | None = None,
) -> Result:
    """Use first. Finds past coding sessions by a question, name, error or "exact phrase"; with no
    query, the newest. Take project_name from list_projects. Dates are ISO. A highlight's #N is its
    message: lcm_expand SESSION_ID#N.
    """
    return _ask(
        caller,
        "search",
        query=query,
        project_name=project_name,
        file_path=file_path,
        record_type=record_type,
        scope=scope,
        date_from=date_from,
        date_to=date_to,
        limit=limit,
        cursor=cursor,
    )


@tool(recalls=True)
def search_by_filename(
    caller: Caller,
    file_path: str,
    project_name: str | None = None,
    scope: Scope | None = None,
    limit: int = 10,
    cursor: str | None = None,
) -> Result:
    """Sessions that edited or read a file or folder: a relative or absolute path, or a name."""
    given = {"file_path": file_path, "project_name": project_name, "scope": scope}
    result: Result = caller.api.get(
        "files", given | {"limit": limit, "cursor": cursor, "compact": "true"}
    )
    return result


@tool()
def list_projects(caller: Caller, scope: Scope | None = None, cursor: str | None = None) -> Result:
    """The exact project names that other tools take, with session counts and last activity."""
    result: Result = caller.api.get("projects", {"scope": scope, "cursor": cursor})
    return result


@tool(recalls=True)
def get_session(caller: Caller, session_id: str) -> Result:
    """One session's facts, counts, token usage and files. No transcript."""
    result: Result = caller.api.get(session_path(session_id), {"compact": "true"})
    return result


@tool(recalls=True)
def file_brief(
    caller: Caller,
    path: str,
    project_name: str | None = None,
    snippet: str | None = None,
    scope: Scope | None = None,
    limit: int = 5,
) -> Result:
    """Who changed a file, when, how and why. Give some of its lines as snippet to get the edit
    that wrote them and the reasoning before it.
    """
    given = {"path": path, "project_name": project_name, "snippet": snippet, "scope": scope}
    return _ask(caller, "files/brief", **given, limit=limit)


@tool(recalls=True)
def find_fix(
    caller: Caller,
    error: str,
    project_name: str | None = None,
    scope: Scope | None = None,
    limit: int = 3,
) -> Result:
    """Paste a failed command's error: who hit it before, and the edits and commands that came
    before it passed.
    """
    return _ask(caller, "fixes", error=error, project_name=project_name, scope=scope, limit=limit)
