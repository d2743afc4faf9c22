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


def live_kind(client: str, tool_name: str) -> str | None:
    if client == "claude-code" and tool_name.startswith("mcp__"):
        return None if "backscroll" in tool_name else "other"  # Never shorten what restores.
    return _KINDS.get(client, {}).get(tool_name)
