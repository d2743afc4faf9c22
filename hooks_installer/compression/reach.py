"""Which results each client lets a hook replace. The hook and replay's `live` figure share it."""

# Codex and Gemini CLI can only replace a result by an error, or by losing its exit status.
_KINDS = {
    "claude-code": {
        "Bash": "shell",
        "Read": "read",
        "Grep": "search",
        **dict.fromkeys(["Edit", "MultiEdit", "Write", "NotebookEdit"], "edit"),
    },
    "copilot-cli": {
        **dict.fromkeys(["bash", "powershell"], "shell"),
        "view": "read",
        **dict.fromkeys(["grep", "rg", "glob"], "search"),
        **dict.fromkeys(["edit", "create", "apply_patch"], "edit"),
    },
}
LIVE_CLIENTS = tuple(_KINDS)
CLEARING_IDLE_SECONDS = 3600
# The client has already put such a result in a file, and shows only a preview.
SPILL_NOTICES = ("<persisted-output>", "Output too large")


def live_kind(client: str, tool_name: str) -> str | None:
    if client == "claude-code" and tool_name.startswith("mcp__"):
        return None if "backscroll" in tool_name else "other"  # Never shorten what restores.
    return _KINDS.get(client, {}).get(tool_name)


def may_have_cleared(client: str, idle_seconds: float) -> bool:
    """After a long pause Claude Code may drop old results from the context, and tells no hook."""
    return client == "claude-code" and idle_seconds > CLEARING_IDLE_SECONDS
