"""Claude Code."""

from collections.abc import Iterable
from pathlib import Path

from hooks_installer.clients.base import Client, HookCommand, folder_from
from hooks_installer.clients.sources import (
    Json,
    Sample,
    SessionKey,
    Source,
    side_file,
    side_files,
    text_at,
)

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "attachment")
_MODEL_CALLS = "model-calls"


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    programs = ("claude",)
    session_variable = "CLAUDE_CODE_SESSION_ID"
    hook_events = {
        "SessionStart": "",
        "UserPromptSubmit": "",
        # Tells our MCP server which session is calling: its environment is stale after /clear.
        "PreToolUse": "mcp__backscroll__.*",
        "PostToolUse": "",
        "PreCompact": "",
        "SubagentStop": "",
        "Stop": "",
        "SessionEnd": "",
    }

    def folder(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def history(self) -> Iterable[Path]:
        return self.folder().glob("projects/**/*.jsonl")

    def folder_of(self, record: Json) -> str:
        return text_at(record, "cwd")

    def recognize(self, sample: Sample) -> list[Source]:
        message = next(filter(_is_message, sample.records()), None)
        if message is None and not any(map(_is_bookkeeping, sample.records())):
            return []
        if sample.path.parent.name == _MODEL_CALLS:
            return []
        key = SessionKey(self.name, _session_id(sample), _agent_id(sample.path, message))
        is_empty = message is None and sample.is_exhausted
        return [Source(key, sample.path, cwd=sample.first_text("cwd"), is_empty=is_empty)]

    def companions(self, source: Source) -> list[Source]:
        if source.key.agent_id:
            description = source.path.with_suffix(".meta.json")
            return [side_file(source.key, description)] if description.is_file() else []
        folder = source.path.with_suffix("")
        found = side_files(source.key, folder / "tool-results")
        for path in sorted(folder.glob("subagents/**/agent-*.jsonl")):
            if path.parent.name != _MODEL_CALLS:
                agent = Source(source.key._replace(agent_id=_agent_id(path, None)), path)
                found += [*self.companions(agent), agent]
        return found

    def hooks_file(self, project: Path | None) -> Path:
        return (project / ".claude" if project else self.folder()) / "settings.json"

    def mcp_files(self, project: Path | None) -> list[Path]:
        if project:
            return [project / ".mcp.json"]
        return [folder_from("CLAUDE_CONFIG_DIR", "~") / ".claude.json"]

    def hook_entry(self, event: str, command: HookCommand) -> Json:
        # On Windows too, it runs hooks in Bash.
        return super().hook_entry(event, command._replace(powershell=command.posix))


def _is_message(record: Json) -> bool:
    return record.get("type") in ("user", "assistant") and "message" in record


def _is_bookkeeping(record: Json) -> bool:
    return record.get("type") in _BOOKKEEPING or ("sessionId" in record and "type" in record)


def _session_id(sample: Sample) -> str:
    first, stem = sample.first_text("sessionId"), sample.path.stem
    # Older versions began a continued session with rows that bear the earlier session's id.
    if first and first != stem and sample.ends_with_mention_of(f'"sessionId":"{stem}"'):
        return stem
    return first or sample.fallback_id()


def _agent_id(path: Path, message: Json | None) -> str:
    is_sidechain = message is None or message.get("isSidechain") or path.parent.name == "subagents"
    if is_sidechain and path.name.startswith("agent-"):
        return path.stem.removeprefix("agent-")
    return text_at(message, "agentId") if is_sidechain else ""
