"""Codex."""

from collections.abc import Iterable
from pathlib import Path

from hooks_installer.clients.base import Client, folder_from
from hooks_installer.clients.sources import Json, Sample, SessionKey, Source, text_at

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
# Before rows had an envelope.
_BARE_TYPES = ("function_call", "function_call_output", "local_shell_call")
SESSION_END_MAX_SECONDS = 3
# Codex hides from an MCP server every variable that is not named.
_MCP_VARIABLES = [
    "BACKSCROLL_URL",
    "BACKSCROLL_API_KEY",
    "BACKSCROLL_HOME",
    "BACKSCROLL_ENABLED",
    "SESSION_TRANSFER_MAX_BYTES",
    "SESSION_TRANSFER_TTL_SECONDS",
    "CODEX_HOME",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
]


class Codex(Client):
    name = "codex"
    title = "Codex"
    programs = ("codex",)
    session_variable = "CODEX_SESSION_ID"
    mcp_section = "mcp_servers"
    after_install = "It then asks you to trust the hooks, and skips them until you do."
    hook_events = dict.fromkeys(
        (
            "SessionStart",
            "UserPromptSubmit",
            "PostToolUse",
            "PreCompact",
            "SubagentStop",
            "Stop",
            "SessionEnd",
        ),
        "",
    )

    def folder(self) -> Path:
        return folder_from("CODEX_HOME", "~/.codex")

    def history(self) -> Iterable[Path]:
        for name in ("sessions", "archived_sessions"):
            yield from (self.folder() / name).rglob("*.jsonl*")

    def folder_of(self, record: Json) -> str:
        return text_at(record, "payload", "cwd") if record.get("type") == "turn_context" else ""

    def recognize(self, sample: Sample) -> list[Source]:
        # Stopping at another assistant's record spares reading the rest of its sample.
        telling = next((row for row in sample.records() if _is_row(row) or "uuid" in row), {})
        if not _is_row(telling):
            return []
        # A sub-agent's file repeats its parent's header after its own.
        headers = (
            row.get("payload") for row in sample.records() if row.get("type") == _ROW_TYPES[0]
        )
        header = next(headers, sample.first if "instructions" in sample.first else {})
        thread = text_at(header, "id") or sample.fallback_id()
        parent = text_at(header, "parent_thread_id") or text_at(
            header, "source", "subagent", "thread_spawn", "parent_thread_id"
        )
        root = text_at(header, "session_id") if parent else thread
        root = parent if parent and root in ("", thread) else root
        return [
            Source(
                SessionKey(self.name, root, thread if parent else ""),
                sample.path,
                cwd=sample.first_text("payload", "cwd"),
                remote=text_at(header, "git", "repository_url"),
            )
        ]

    def hooks_file(self, project: Path | None) -> Path:
        return (project / ".codex" if project else self.folder()) / "hooks.json"

    def mcp_files(self, project: Path | None) -> list[Path]:
        return [self.hooks_file(project).with_name("config.toml")]

    def handler_options(self, event: str) -> Json:
        if event == "SessionEnd":
            return {"timeout": SESSION_END_MAX_SECONDS}
        return super().handler_options(event)

    def mcp_entry(self, program: str) -> Json:
        return {"command": program, "args": [], "env_vars": _MCP_VARIABLES}


def _is_row(record: Json) -> bool:
    kind = record.get("type")
    if kind in _ROW_TYPES:
        return "payload" in record
    return kind in _BARE_TYPES or "record_type" in record or {"id", "instructions"} <= record.keys()
