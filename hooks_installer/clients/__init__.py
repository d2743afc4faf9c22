"""One module for each assistant: its files, its configuration and its hook dialect."""

from collections.abc import Iterable

from hooks_installer.clients.base import Client
from hooks_installer.clients.claude_code import ClaudeCode
from hooks_installer.clients.codex import Codex
from hooks_installer.clients.copilot_cli import CopilotCli
from hooks_installer.clients.cursor import Cursor
from hooks_installer.clients.gemini_cli import GeminiCli
from hooks_installer.clients.sources import STORE, TRANSCRIPT, Source
from hooks_installer.clients.vscode_copilot import VsCodeCopilot

# A file belongs to the first that recognizes it.
CLIENTS: dict[str, Client] = {
    client.name: client
    for client in (Codex(), VsCodeCopilot(), CopilotCli(), Cursor(), ClaudeCode(), GeminiCli())
}


def with_companions(sources: Iterable[Source]) -> list[Source]:
    """Each file once. Side files vanish soonest, so they come before their transcript."""
    sources = [source for source in sources if not source.is_empty]
    companions = {
        companion.path: companion
        for source in sources
        if source.stream == TRANSCRIPT
        for companion in CLIENTS[source.key.client].companions(source)
    }
    others = [s for s in dict.fromkeys(sources) if s.stream == STORE or s.path not in companions]
    sides = [source for source in companions.values() if source.stream != TRANSCRIPT]
    return [*sides, *others, *(s for s in companions.values() if s.stream == TRANSCRIPT)]
