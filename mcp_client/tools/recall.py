from typing import Any, Literal

from hooks_installer.compression import is_marker
from mcp_client.toolkit import Caller, Result, tool


def where(caller: Caller, all: bool) -> dict[str, Any]:
    """What tells the server the current project."""
    from hooks_installer.capture import labels_to_send  # Slow to import.

    return {"all": True} if all else {"labels": labels_to_send(caller.cwd)}


@tool(recalls=True)
def lcm_search(
    caller: Caller,
    query: str = "",
    layers: list[Literal["episodic", "promoted"]] | None = None,
    tags: list[str] | None = None,
    all: bool = False,
    limit: int = 8,
) -> Result:
    """Search this project's memory: past messages and summaries (episodic) and stored lessons
    (promoted). all: every project."""
    asked = {"query": query, "layers": layers or [], "tags": tags or [], "limit": limit}
    return dict(caller.api.post("recall/search", asked | where(caller, all)))


@tool(recalls=True)
def lcm_grep(
    caller: Caller,
    query: str,
    mode: Literal["full_text", "regex"] = "full_text",
    scope: Literal["messages", "summaries", "both"] = "both",
    sort: Literal["relevance", "recency", "hybrid"] = "relevance",
    since: str | None = None,
    before: str | None = None,
    all: bool = False,
    session_id: str = "",
    limit: int = 20,
) -> Result:
    """Find words or an RE2 regex in this project's messages and summaries, even those lost to
    compaction. Dates are ISO. all: every project. Then lcm_describe or lcm_expand an id."""
    asked = {"query": query, "mode": mode, "scope": scope, "sort": sort, "limit": limit}
    within = {"since": since or None, "before": before or None, "session_id": session_id}
    return dict(caller.api.post("recall/grep", asked | within | where(caller, all)))


@tool(recalls=True)
def lcm_describe(caller: Caller, id: str) -> Result:
    """Read one summary (sum_…), with the ids of its sources. Cheaper than lcm_expand."""
    return dict(caller.api.get("recall/describe", {"id": id}))


@tool(recalls=True)
def lcm_expand(
    caller: Caller,
    id: str,
    max_depth: int = 3,
    include_messages: bool = False,
    max_tokens: int | None = None,
    cursor: str = "",
) -> Result:
    """Get the exact text of a message (msg_…) or shortened result (cut_…), or all under a summary
    (sum_…; include_messages for verbatim messages). Only when a summary is not enough."""
    if is_marker(id):
        from mcp_client.markers import expand_marker

        return expand_marker(caller, id, max_tokens, cursor)
    asked = {"id": id, "max_depth": max_depth, "include_messages": include_messages}
    return dict(
        caller.api.get("recall/expand", asked | {"max_tokens": max_tokens, "cursor": cursor})
    )


@tool()
def lcm_stats(caller: Caller, verbose: bool = False, all: bool = False) -> Result:
    """Count this project's sessions, messages, summaries, memories and tokens saved."""
    return dict(caller.api.post("recall/stats", {"verbose": verbose} | where(caller, all)))
