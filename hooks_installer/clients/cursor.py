"""Cursor, the editor and its command line."""

import re
from collections.abc import Iterable
from pathlib import Path

from hooks_installer.clients import cursor_store
from hooks_installer.clients.base import HOOK_TIMEOUT_SECONDS, Client, HookCommand
from hooks_installer.clients.editors import user_folder
from hooks_installer.clients.sources import STORE, Json, Sample, SessionKey, Source, dig
from hooks_installer.inline.call import END, START, TURN_END, HookCall


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    hooks_file_defaults = {"version": 1}
    context_moments = (START,)
    hook_events = dict.fromkeys(
        (
            "sessionStart",
            "beforeSubmitPrompt",
            "postToolUse",
            "postToolUseFailure",
            "afterAgentResponse",
            "preCompact",
            "subagentStop",
            "stop",
            "sessionEnd",
        ),
        "",
    )

    def folder(self) -> Path:
        return Path.home() / ".cursor"

    def history(self) -> Iterable[Path]:
        yield from self.folder().glob("projects/*/agent-transcripts/**/*.*")
        yield from filter(Path.is_file, [_database()])

    def recognize(self, sample: Sample) -> list[Source]:
        path = sample.path
        if sample.head.startswith(cursor_store.SQLITE_MAGIC):
            return [
                Source(SessionKey(self.name, chat_id), path, STORE, cwd=cwd)
                for chat_id, cwd in cursor_store.chats(path).items()
            ]
        first = sample.first
        is_lines = "role" in first and "type" not in first and dig(first, "message", "content")
        is_text = path.suffix == ".txt" and re.match(rb"\s*user:\s*\n", sample.head)
        if not (is_lines or is_text):
            return []
        project = next((p.parent for p in path.parents if p.name == "agent-transcripts"), None)
        own_id = path.stem if project or is_text else sample.fallback_id()
        key = SessionKey(self.name, own_id)
        if path.parent.name == "subagents":
            key = SessionKey(self.name, path.parent.parent.name, path.stem)
        cwd = _folder_of_slug(Path(path.anchor), project.name) if project else ""
        return [Source(key, path, framing="whole" if is_text else "lines", cwd=cwd)]

    def companions(self, source: Source) -> list[Source]:
        if source.key.agent_id or source.path.parent.name != source.key.source_id:
            return []
        paths = sorted(source.path.parent.glob("subagents/*.jsonl"))
        return [Source(source.key._replace(agent_id=path.stem), path) for path in paths]

    def store_rows(self, source: Source) -> Iterable[tuple[str, Json]]:
        return cursor_store.rows(source.path, source.key.source_id)

    def sources_of(self, call: HookCall) -> list[Source]:
        found, chat_id = super().sources_of(call), Path(call.source_id).name
        if not call.transcript_path and call.cwd:
            folder = self.folder() / "projects" / _slug(call.cwd) / "agent-transcripts" / chat_id
            found += self.transcript(call, folder / f"{chat_id}.jsonl")
        if call.moment in (TURN_END, END) and _database().is_file():
            found.append(Source(SessionKey(self.name, call.source_id), _database(), STORE))
        return found

    def is_present(self) -> bool:
        return super().is_present() or user_folder("Cursor").is_dir()

    def hooks_file(self, project: Path | None) -> Path:
        return (project / ".cursor" if project else self.folder()) / "hooks.json"

    def mcp_files(self, project: Path | None) -> list[Path]:
        return [self.hooks_file(project).with_name("mcp.json")]

    def hook_entry(self, event: str, command: HookCommand) -> Json:
        return {"command": command.native, "timeout": HOOK_TIMEOUT_SECONDS}

    def phrase_reply(self, call: HookCall) -> None:
        if context := self.context_with_notices(call):
            call.reply["additional_context"] = context


def _database() -> Path:
    return user_folder("Cursor") / "globalStorage/state.vscdb"


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _folder_of_slug(folder: Path, slug: str) -> str:
    """A slug cannot be reversed, but the folder that gives it can be looked for."""
    slug = _slug(slug).lower()
    if folder.drive and folder == Path(folder.anchor):
        drive, _, slug = slug.partition("-")
        folder = Path(f"{drive}:/")
    if not slug:
        return str(folder)
    try:
        for child in sorted(folder.iterdir()):
            name = _slug(child.name).lower()
            fits = name and f"{slug}-".startswith(f"{name}-") and child.is_dir()
            if fits and (found := _folder_of_slug(child, slug[len(name) :])):
                return found
    except OSError:
        pass
    return ""
