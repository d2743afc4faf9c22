import os

from hooks_installer.errors import BackscrollError
from mcp_client.freshness import send_what_is_held
from mcp_client.toolkit import Caller, Result, session_path, tool


@tool(recalls=True)
def summarize_session(
    caller: Caller,
    session_id: str,
    include_diffs: bool = True,
    max_diff_lines: int = 50,
    force_regenerate: bool = False,
) -> Result:
    """Get one session as a Markdown summary to use as context. Only when the user asks for it,
    or search_sessions' highlights are not enough."""
    unsent = send_what_is_held(caller, session_id)
    options = {"include_diffs": include_diffs, "max_diff_lines": max_diff_lines}
    path = session_path(session_id, "summary")
    return _warned(caller.api.post(path, options | {"force_regenerate": force_regenerate}), unsent)


@tool(recalls=True)
def handoff(
    caller: Caller, session_id: str = "", include_diffs: bool = True, max_diff_lines: int = 50
) -> Result:
    """Write what a fresh session needs to carry on this one (or session_id): goal, decisions,
    failures, test state, remaining work. Give it to the user whole. It ends nothing."""
    session_id = session_id or _this_session(caller)
    unsent = send_what_is_held(caller, session_id)
    options = {"include_diffs": include_diffs, "max_diff_lines": max_diff_lines}
    return _warned(caller.api.get(session_path(session_id, "handoff"), options), unsent)


def _this_session(caller: Caller) -> str:
    from hooks_installer.capture import current_session  # Slow to import.

    if key := current_session(caller.cwd, os.environ, caller.meta):
        return key.source_id
    raise BackscrollError(
        "Cannot tell for sure which session this is. Give its session_id: a search with an "
        "empty query lists the newest."
    )


def _warned(result: Result, unsent: str | None) -> Result:
    return result | {"warning": unsent} if unsent else result
