"""The one way in: saved state and new records give new state, upserts and retractions."""

from collections.abc import Iterable

from backend.common import jsonio
from backend.transcripts.base import Parser
from backend.transcripts.clients.claude_code import ClaudeCode
from backend.transcripts.clients.codex import Codex
from backend.transcripts.clients.copilot_cli import CopilotCli
from backend.transcripts.clients.cursor import Cursor
from backend.transcripts.clients.gemini_cli import GeminiCli
from backend.transcripts.clients.vscode_copilot import VscodeCopilot
from backend.transcripts.model import Parsed, Records
from backend.transcripts.state import State

# Raise this when the same records would give a different session, or the state changes shape.
VERSION = 1

_PARSERS: dict[str, type[Parser]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "cursor": Cursor,
    "vscode-copilot": VscodeCopilot,
    "copilot-cli": CopilotCli,
    "gemini-cli": GeminiCli,
}
CLIENTS = tuple(_PARSERS)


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
