"""The sample team, and a way to write its sessions with believable token counts."""

import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from backend.transcripts.writers.base import Transcript

ORGANIZATION = "Tidewater Bikes (sample data)"
API, STOREFRONT = "orders-api", "storefront"
SYSTEM_PROMPT_TOKENS = 14_000


@dataclass(frozen=True)
class Person:
    name: str
    team: str
    role: str
    writer: type[Transcript]
    model: str

    @property
    def email(self) -> str:
        return f"{self.name}@sample.example"


ANA = Person("ana", "Platform", "admin", ClaudeTranscript, "claude-sonnet-4-5")
BEN = Person("ben", "Platform", "member", CodexTranscript, "gpt-5")
CHIE = Person("chie", "Web", "lead", ClaudeTranscript, "claude-opus-4-5")
DEV = Person("dev", "Web", "member", ClaudeTranscript, "claude-sonnet-4-5")
TEAM = (ANA, BEN, CHIE, DEV)


class Story:
    """One session. Each step that the assistant narrates is one reply of the model."""

    def __init__(self, person: Person, repository: str, branch: str, start: datetime) -> None:
        self.person, self.repository = person, repository
        session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{person.name}/{start.isoformat()}"))
        folder = f"/home/{person.name}/src/{repository}"
        self.transcript = person.writer(session_id, folder, branch, person.model, start)
        self.subagents: list[Transcript] = []
        self.is_private = False
        self._cached, self._fresh = 0, SYSTEM_PROMPT_TOKENS

    def ask(self, request: str) -> Self:
        self.transcript.wait(1 if self._cached else 0).user(request)
        return self._grow(request)

    def say(self, text: str) -> Self:
        writes_cache = self.person.writer is ClaudeTranscript
        self.transcript.wait(0.5).assistant(
            text,
            input_tokens=12 if writes_cache else self._fresh,
            output_tokens=180 + len(text),
            cache_read=self._cached,
            cache_write=self._fresh if writes_cache else 0,
        )
        self._cached, self._fresh = self._cached + self._fresh, 180 + len(text)
        return self

    def think(self, text: str) -> Self:
        self.transcript.thinking(text)
        return self

    def read(self, path: str, text: str) -> Self:
        self.transcript.read(path, text)
        return self._grow(text)

    def run(self, command: str, output: str, exit_code: int = 0) -> Self:
        self.transcript.shell(command, output, exit_code).wait(0.3)
        return self._grow(output)

    def edit(self, path: str, old: str, new: str) -> Self:
        self.transcript.edit(path, old, new)
        return self._grow(old + new)

    def write(self, path: str, text: str) -> Self:
        self.transcript.write(path, text)
        return self._grow(text)

    def delegate(self, task: str, command: str, output: str, finding: str) -> Self:
        helper = self.transcript.subagent(task).shell(command, output)
        self.subagents.append(helper.assistant(finding, 9_000, 240))
        return self._grow(finding)

    def compact(self, summary: str) -> Self:
        self.transcript.compact(summary)
        self._cached, self._fresh = SYSTEM_PROMPT_TOKENS, len(summary)
        return self

    def leave_for(self, pause: timedelta) -> Self:
        """The provider's cache expires meanwhile."""
        self.transcript.wait(pause.total_seconds() / 60)
        self._cached, self._fresh = 0, self._cached + self._fresh
        return self

    def private(self) -> Self:
        self.is_private = True
        return self

    def _grow(self, text: str) -> Self:
        self._fresh += 400 + len(text) // 3
        return self
