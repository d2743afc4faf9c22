"""What Backscroll needs to know of an assistant. The defaults are Claude Code's conventions."""

import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hooks_installer.clients.sources import Json, Sample, SessionKey, Source, open_source
from hooks_installer.inline.call import PROMPT, START, HookCall

# Far above a hook's usual milliseconds, for BACKSCROLL_UPLOAD=foreground.
HOOK_TIMEOUT_SECONDS = 60


class HookCommand(NamedTuple):
    posix: str
    powershell: str

    @property
    def native(self) -> str:
        return self.powershell if sys.platform == "win32" else self.posix


class Client(ABC):
    name: str
    title: str
    programs: tuple[str, ...] = ()
    hook_events: Mapping[str, str]
    """The events to register, each with its matcher, if any."""
    hooks_file_defaults: Mapping[str, Any] = {}
    mcp_section = "mcpServers"
    after_install = ""
    """What the person must do, besides restarting it."""
    context_moments: tuple[str, ...] = (START, PROMPT)
    context_max_chars = 10_000
    session_variable = ""
    """Names the session in the environment of the programs that the assistant starts."""

    # Its files

    @abstractmethod
    def folder(self) -> Path:
        """Where it keeps a user's settings."""

    @abstractmethod
    def history(self) -> Iterable[Path]:
        """The files in its own folders that may hold a session."""

    @abstractmethod
    def recognize(self, sample: Sample) -> list[Source]:
        """The sessions in a file, if this assistant wrote it."""

    def companions(self, source: Source) -> list[Source]:
        """The sub-agents and side files that belong with a transcript."""
        return []

    def folder_of(self, record: Json) -> str:
        """Where the session was at this record of its transcript, if it says."""
        return ""

    def without_drafts(self, record: bytes) -> bytes:
        """A record less anything that the person typed but never sent."""
        return record

    def store_rows(self, source: Source) -> Iterable[tuple[str, Json]]:
        return ()

    def sources_of(self, call: HookCall) -> list[Source]:
        """What to read when a hook fires."""
        found = self.transcript(call, Path(call.transcript_path)) if call.transcript_path else []
        if path := call.text("agent_transcript_path"):
            for source in self.transcript(call, Path(path)):
                agent_id = source.key.agent_id or call.agent_id or source.path.stem
                found.append(replace(source, key=source.key._replace(agent_id=agent_id)))
        return found

    def transcript(self, call: HookCall, path: Path) -> list[Source]:
        """A file that a hook points to is captured even in a format that we have not met."""
        key = SessionKey(self.name, call.source_id)
        try:
            with open_source(path) as file:
                sample = Sample(path, file)
                found = self.recognize(sample)
                if not found and sample.first and str(path) == call.transcript_path:
                    found = [Source(key, path, framing="whole" if sample.document else "lines")]
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [replace(one, key=key._replace(agent_id=one.key.agent_id)) for one in found]

    # Its configuration

    def is_present(self) -> bool:
        return self.folder().is_dir() or any(map(shutil.which, self.programs))

    @abstractmethod
    def hooks_file(self, project: Path | None) -> Path: ...

    @abstractmethod
    def mcp_files(self, project: Path | None) -> list[Path]: ...

    def hook_entry(self, event: str, command: HookCommand) -> Json:
        handler = {"type": "command", "command": command.native, **self.handler_options(event)}
        matcher = self.hook_events[event]
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}

    def handler_options(self, event: str) -> Json:
        return {"timeout": HOOK_TIMEOUT_SECONDS}

    def mcp_entry(self, program: str) -> Json:
        return {"type": "stdio", "command": program, "args": []}

    # Its dialect

    def phrase_reply(self, call: HookCall) -> None:
        """Put a call's context for the model, and notices for the person, into its reply."""
        if call.notices:
            call.reply["systemMessage"] = "\n".join(call.notices)
        if context := self.context_of(call, call.contexts):
            output = call.reply.setdefault("hookSpecificOutput", {})
            output.update(hookEventName=call.event, additionalContext=context)

    def context_of(self, call: HookCall, texts: Iterable[str]) -> str:
        allowed = call.moment in self.context_moments
        return "\n\n".join(texts)[: self.context_max_chars] if allowed else ""

    def context_with_notices(self, call: HookCall) -> str:
        """For an assistant in which only the model can speak to the person."""
        notices = [f"Please tell the user: {notice}" for notice in call.notices]
        return self.context_of(call, [*notices, *call.contexts])


def folder_from(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
