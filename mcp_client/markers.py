"""Restores a tool result that the hook shortened: from this machine, else from the server."""

from hooks_installer.compressing.originals import restore
from hooks_installer.errors import BackscrollError
from mcp_client.toolkit import Caller, Result

# Clients cut a longer result themselves.
DEFAULT_MAX_TOKENS = 12_000
CHARS_PER_TOKEN = 3


def expand_marker(caller: Caller, marker: str, max_tokens: int | None, cursor: str) -> Result:
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise BackscrollError("That cursor is not one of ours. Start without it.")
    text = restore(marker) or caller.api.get(f"compression/originals/{marker}")["content"]
    start = int(cursor or 0)
    end = start + max(max_tokens or DEFAULT_MAX_TOKENS, 1) * CHARS_PER_TOKEN
    truncated = end < len(text)
    return {
        "id": marker,
        "kind": "tool_result",
        "content": text[start:end],
        "truncated": truncated,
        "next_cursor": str(end) if truncated else None,
    }
