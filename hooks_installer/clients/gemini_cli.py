"""Gemini CLI."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hooks_installer.clients.base import HOOK_TIMEOUT_SECONDS, Client, folder_from
from hooks_installer.clients.sources import (
    Framing,
    Json,
    Sample,
    SessionKey,
    Source,
    dig,
    json_file,
    side_files,
    text_at,
)
from hooks_installer.inline.call import START, HookCall


class GeminiCli(Client):
    name = "gemini-cli"
    title = "Gemini CLI"
    programs = ("gemini",)
    hook_events = {
        "SessionStart": "",
        "BeforeAgent": "",
        # Its only way to tell our MCP server which session is calling.
        "BeforeTool": "mcp_backscroll_.*",
        "AfterTool": "",
        # The automatic kind fires before every model call.
        "PreCompress": "manual",
        "AfterAgent": "",
        "SessionEnd": "",
    }

    def folder(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", "~") / ".gemini"

    def history(self) -> Iterable[Path]:
        return self.folder().glob("tmp/*/chats/**/*.json*")

    def recognize(self, sample: Sample) -> list[Source]:
        header, path = sample.first, sample.path
        is_whole = isinstance(header.get("messages"), list)
        if not (
            "projectHash" in header
            or (is_whole and "sessionId" in header)
            or any(record.get("type") == "gemini" for record in sample.records())
        ):
            return []
        key = SessionKey(self.name, text_at(header, "sessionId") or sample.fallback_id())
        in_parents_folder = path.parent.parent.name == "chats"
        if in_parents_folder or (header.get("kind") == "subagent" and path.parent.name != "chats"):
            key = SessionKey(self.name, path.parent.name, key.source_id)
        if is_whole:
            is_empty = not header["messages"]
        else:
            is_empty = not any(map(_is_message, sample.records())) and sample.is_exhausted
        cwd = _project_root(path) or text_at(header, "directories", 0)
        framing: Framing = "whole" if is_whole or sample.document else "lines"
        return [Source(key, path, framing=framing, cwd=cwd, is_empty=is_empty)]

    def companions(self, source: Source) -> list[Source]:
        if source.key.agent_id:
            return []
        chats, session = source.path.parent, Path(source.key.source_id).name
        found = side_files(source.key, chats.parent / "tool-outputs" / f"session-{session}")
        for path in sorted((chats / session).glob("*.jsonl")):
            found.append(Source(source.key._replace(agent_id=path.stem), path))
        return found

    def sources_of(self, call: HookCall) -> list[Source]:
        # On a resume, the start names a stub that is deleted afterwards.
        return [] if call.moment == START else super().sources_of(call)

    def hooks_file(self, project: Path | None) -> Path:
        return (project / ".gemini" if project else self.folder()) / "settings.json"

    def mcp_files(self, project: Path | None) -> list[Path]:
        return [self.hooks_file(project)]

    def handler_options(self, event: str) -> Json:
        return {"name": "backscroll", "timeout": HOOK_TIMEOUT_SECONDS * 1000}

    def mcp_entry(self, program: str) -> Json:
        return {"command": program, "args": []}


def _is_message(record: Json) -> bool:
    # A new session's first `$set` holds one message: the client's description of the folder.
    return "type" in record or dig(record, "$set", "messages", 1) is not None


def _project_root(transcript: Path) -> str:
    """A project's folder under tmp/ has a short name, or in older versions the path's hash."""
    chats = next((folder for folder in transcript.parents[:2] if folder.name == "chats"), None)
    if chats is None:
        return ""
    project = chats.parent
    with suppress(OSError):
        return (project / ".project_root").read_text("utf-8-sig", "replace").strip()
    names = json_file(project.parent.parent / "projects.json").get("projects")
    known = json_file(project.parent.parent / "trustedFolders.json")
    for path, name in (known | (names if isinstance(names, dict) else {})).items():
        if project.name in (name, hashlib.sha256(path.encode(errors="replace")).hexdigest()):
            return str(path)
    return ""
