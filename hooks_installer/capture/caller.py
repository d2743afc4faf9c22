"""Which session is calling an MCP tool. Each assistant tells in its own way, or not at all."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hooks_installer.capture.notes import Note, all_notes
from hooks_installer.clients import CLIENTS
from hooks_installer.clients.sources import SessionKey, text_at
from hooks_installer.inline.call import BEFORE_TOOL, END, PROMPT

# A turn with no hook for this long belongs to an assistant that was killed.
TURN_SILENCE_MAX_SECONDS = 1800


def current_session(
    cwd: str | Path, environ: Mapping[str, str], mcp_meta: Mapping[str, Any] | None = None
) -> SessionKey | None:
    """The caller's `client` and `source_id`, or None if they would be a guess."""
    if source_id := text_at(mcp_meta, "sessionId") if text_at(mcp_meta, "threadId") else "":
        return SessionKey("codex", source_id)
    notes = list(all_notes())
    if call_id := text_at(mcp_meta, "claudecode/toolUseId"):
        for note in notes:
            if any(line.call_id == call_id for line in note.lines):
                return note.key

    nearby = [note for note in notes if _is_recent(note) and _works_in(note, cwd)]
    # Gemini CLI's hook announces a call of our tools, but gives it no id.
    calling = [n for n in nearby if (n.lines[-1].moment, n.lines[-1].call_id) == (BEFORE_TOOL, "")]
    named = [
        SessionKey(client.name, environ[client.session_variable])
        for client in CLIENTS.values()
        if environ.get(client.session_variable)
    ]
    if calling and not named:
        return calling[0].key if len(calling) == 1 else None

    # After /clear, Claude Code's servers keep the id of the session that ended.
    ended = {note.key for note in notes if note.lines[-1].moment == END}
    if len(named) == 1 and named[0] not in ended and not calling:
        return named[0]
    clients = {key.client for key in named} or {
        client.name for client in CLIENTS.values() if not client.session_variable
    }
    working = [n for n in nearby if n.key.client in clients and n.lines[0].moment == PROMPT]
    candidates = {note.key for note in [*working, *calling]}
    return candidates.pop() if len(candidates) == 1 else None


def _is_recent(note: Note) -> bool:
    return time.time() - note.written_at < TURN_SILENCE_MAX_SECONDS


def _works_in(note: Note, cwd: str | Path) -> bool:
    here = Path(os.path.realpath(cwd))
    folders = {folder for line in note.lines for folder in line.folders}
    return any(Path(os.path.realpath(folder)).is_relative_to(here) for folder in folders)
