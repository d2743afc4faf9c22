"""GitHub Copilot CLI."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hooks_installer.clients.base import HOOK_TIMEOUT_SECONDS, Client, HookCommand, folder_from
from hooks_installer.clients.sources import Json, Sample, SessionKey, Source, side_file, text_at
from hooks_installer.inline.call import HookCall

VSCODE_HOOKS_NAME = "backscroll-vscode.json"
_EVENT_TYPE = re.compile(r"(?:session|user|assistant|tool)\.")


class CopilotCli(Client):
    name = "copilot-cli"
    title = "Copilot CLI"
    session_variable = "COPILOT_AGENT_SESSION_ID"
    hooks_file_defaults = {"version": 1}
    # Never preToolUse: if its command fails, the tool is denied.
    hook_events = dict.fromkeys(
        (
            "sessionStart",
            "userPromptSubmitted",
            "postToolUse",
            "preCompact",
            "agentStop",
            "sessionEnd",
        ),
        "",
    )

    def folder(self) -> Path:
        return folder_from("COPILOT_HOME", "~/.copilot")

    def history(self) -> Iterable[Path]:
        for pattern in ("session-state/*/events.jsonl", "session-state/*.jsonl"):
            yield from self.folder().glob(pattern)

    def recognize(self, sample: Sample) -> list[Source]:
        if not is_event_log(sample):
            return []
        cwd = text_at(sample.first, "data", "context", "cwd") or _workspace_cwd(sample.path)
        key = SessionKey(self.name, event_log_id(sample))
        return [Source(key, sample.path, cwd=cwd, is_empty=is_silent_log(sample))]

    def sources_of(self, call: HookCall) -> list[Source]:
        # Most of its events name no transcript, and a nested sub-agent's name no session.
        folder = self.folder() / "session-state" / Path(call.source_id).name
        found = [] if call.agent_id else super().sources_of(call)
        found = found or self.transcript(call, folder / "events.jsonl")
        if found and (spilled := call.spilled_path()):
            found.append(side_file(SessionKey(self.name, call.source_id), Path(spilled)))
        return found

    def is_present(self) -> bool:
        # Installing for VS Code creates this folder too.
        inside = (path.name for path in self.folder().glob("hooks/*"))
        names = {path.name for path in self.folder().glob("*")}.union(inside)
        is_used = self.folder().is_dir() and names != {"hooks", VSCODE_HOOKS_NAME}
        return is_used or bool(shutil.which("copilot"))

    def hooks_file(self, project: Path | None) -> Path:
        return (project / ".github" if project else self.folder()) / "hooks/backscroll.json"

    def mcp_files(self, project: Path | None) -> list[Path]:
        return [project / ".github/mcp.json" if project else self.folder() / "mcp-config.json"]

    def hook_entry(self, event: str, command: HookCommand) -> Json:
        return {
            "type": "command",
            "bash": command.posix,
            "powershell": command.powershell,
            "timeoutSec": HOOK_TIMEOUT_SECONDS,
        }

    def mcp_entry(self, program: str) -> Json:
        return {"type": "local", "command": program, "args": [], "tools": ["*"]}

    def phrase_reply(self, call: HookCall) -> None:
        if context := self.context_with_notices(call):
            call.reply["additionalContext"] = context


def is_event_log(sample: Sample) -> bool:
    """Copilot's format, in the terminal and in VS Code's hook transcripts."""
    return bool(_EVENT_TYPE.match(text_at(sample.first, "type"))) and "data" in sample.first


def event_log_id(sample: Sample) -> str:
    in_own_folder = sample.path.name == "events.jsonl" and sample.path.parent.name
    return sample.first_text("data", "sessionId") or in_own_folder or sample.fallback_id()


def is_silent_log(sample: Sample) -> bool:
    kinds = (text_at(record, "type") for record in sample.records())
    said = any(kind.startswith(("user.", "assistant.", "tool.")) for kind in kinds)
    return not said and sample.is_exhausted


def _workspace_cwd(transcript: Path) -> str:
    with suppress(OSError):
        settings = transcript.with_name("workspace.yaml").read_text("utf-8-sig", "replace")
        if found := re.search(r"^cwd: *(.+)$", settings, re.MULTILINE):
            return found[1].strip().strip("'\"")
    return ""
