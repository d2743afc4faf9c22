"""GitHub Copilot in VS Code."""

import json
from collections.abc import Iterable
from pathlib import Path

from hooks_installer.clients.base import HOOK_TIMEOUT_SECONDS, Client, HookCommand
from hooks_installer.clients.copilot_cli import (
    VSCODE_HOOKS_NAME,
    event_log_id,
    is_event_log,
    is_silent_log,
)
from hooks_installer.clients.editors import user_folder, workspace_folder
from hooks_installer.clients.sources import (
    Framing,
    Json,
    Sample,
    SessionKey,
    Source,
    dig,
    json_object,
    text_at,
)
from hooks_installer.inline.call import START, HookCall

_APPLICATIONS = ("Code", "Code - Insiders", "VSCodium")
_CHAT_FOLDERS = (
    "workspaceStorage/*/chatSessions",
    "workspaceStorage/*/GitHub.copilot-chat/transcripts",
    "globalStorage/emptyWindowChatSessions",
    "globalStorage/transferredChatSessions",
)
_INPUT_BOX = "inputState"
# The rest of the input box is an unsent draft.
_INPUT_CHOICES = ("selectedModel", "mode")


class VsCodeCopilot(Client):
    name = "vscode-copilot"
    title = "Copilot in VS Code"
    mcp_section = "servers"
    after_install = "It then asks you to trust the MCP server."
    context_moments = (START,)
    hook_events = dict.fromkeys(
        ("SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "Stop"), ""
    )

    def folder(self) -> Path:
        return next(iter(_user_folders()), user_folder(_APPLICATIONS[0]))

    def history(self) -> Iterable[Path]:
        for folder in _user_folders():
            for pattern in _CHAT_FOLDERS:
                yield from folder.glob(f"{pattern}/*.json*")

    def recognize(self, sample: Sample) -> list[Source]:
        first, path = sample.first, sample.path
        framing: Framing = "lines"
        if is_event_log(sample) and dig(first, "data", "vscodeVersion"):
            source_id, is_empty = event_log_id(sample), is_silent_log(sample)
        elif first.get("kind") == 0 and isinstance(dig(first, "v", "requests"), list):
            source_id = _chat_id(sample, first["v"])
            grows = any(dig(change, "k", 0) == "requests" for change in sample.records())
            is_empty = not (first["v"]["requests"] or grows) and sample.is_exhausted
        elif _is_chat(first):
            source_id, is_empty, framing = _chat_id(sample, first), not first["requests"], "whole"
        else:
            return []
        cwd = next(filter(None, map(workspace_folder, path.parents[1:3])), "")
        key = SessionKey(self.name, source_id)
        return [Source(key, path, framing=framing, cwd=cwd, is_empty=is_empty)]

    def without_drafts(self, record: bytes) -> bytes:
        change = json_object(record) if _INPUT_BOX.encode() in record else None
        if change is None:
            return record
        if dig(change, "k", 0) == _INPUT_BOX:
            if dig(change, "k", 1) in _INPUT_CHOICES:
                return record
            change = {"kind": 1, "k": [_INPUT_BOX, "inputText"], "v": ""}
        else:
            chat = change.get("v") if change.get("kind") == 0 else change
            if not isinstance(box := dig(chat, _INPUT_BOX), dict):
                return record
            for name in box.keys() - _INPUT_CHOICES:
                del box[name]
        return json.dumps(change, separators=(",", ":")).encode() + b"\n"

    def sources_of(self, call: HookCall) -> list[Source]:
        found = super().sources_of(call)
        # The editor's own store has the results and token counts that the hook's transcript lacks.
        for storage in Path(call.transcript_path).parents[2:3]:
            for suffix in ("json", "jsonl"):
                name = f"{Path(call.source_id).name}.{suffix}"
                found += self.transcript(call, storage / "chatSessions" / name)
        return found

    def is_present(self) -> bool:
        return bool(_user_folders())

    def hooks_file(self, project: Path | None) -> Path:
        base = project / ".github" if project else Path.home() / ".copilot"
        return base / "hooks" / VSCODE_HOOKS_NAME

    def mcp_files(self, project: Path | None) -> list[Path]:
        folders = [project / ".vscode"] if project else _user_folders() or [self.folder()]
        return [folder / "mcp.json" for folder in folders]

    def hook_entry(self, event: str, command: HookCommand) -> Json:
        return {
            "type": "command",
            "command": command.posix,
            "windows": command.powershell,
            "timeout": HOOK_TIMEOUT_SECONDS,
        }


def _user_folders() -> list[Path]:
    folders = [*map(user_folder, _APPLICATIONS), Path.home() / ".vscode-server/data/User"]
    return [folder for folder in folders if folder.parent.is_dir()]


def _is_chat(document: Json) -> bool:
    if not isinstance(document.get("requests"), list):
        return False
    has_header = "responderUsername" in document or "creationDate" in document
    return has_header or dig(document, "requests", 0, "message") is not None


def _chat_id(sample: Sample, chat: Json) -> str:
    """An exported chat has no id of its own."""
    request = dig(chat, "requests", 0)
    return text_at(chat, "sessionId") or sample.fallback_id(text_at(request, "requestId"))
