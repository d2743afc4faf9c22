"""The one way in: saved state and new records give new state, upserts and retractions."""

from collections.abc import Iterable

from backend.common import jsonio
from backend.transcripts.base import Parser
from backend.transcripts.clients.claude_code import ClaudeCode
from backend.transcripts.clients.codex import Codex
from backend.transcripts.model import Parsed, Records
from backend.transcripts.state import State

# Raise this when the same records would give a different session, or the state changes shape.
VERSION = 1

_PARSERS: dict[str, type[Parser]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
}
CLIENTS = ("claude-code", "codex", "cursor", "vscode-copilot", "copilot-cli", "gemini-cli")


def parse(
    client: str,
    state: bytes | None,
    batches: Iterable[Records],
    *,
    source_id: str,
    agent_id: str = "",
) -> Parsed:
    """No record makes this raise: a bad one is counted in the facts, and costs no other."""
    saved = jsonio.load_as(state, State) if state else State()
    parser = _PARSERS[client](saved, source_id, agent_id)
    for batch in batches:
        parser.feed(batch)
    return parser.finish()
