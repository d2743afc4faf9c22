"""What the writers share: identity, a clock and the list of rows."""

import posixpath
import uuid
from abc import ABC, abstractmethod
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, Self

from backend.common import jsonio

DEFAULT_START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


class Transcript(ABC):
    client: ClassVar[str]
    default_model: ClassVar[str]

    def __init__(
        self,
        session_id: str | None = None,
        cwd: str = "/src/shop",
        branch: str = "main",
        model: str = "",
        start: datetime = DEFAULT_START,
    ) -> None:
        self.session_id = session_id or str(uuid.uuid4())
        self.agent_id = ""
        self.cwd = cwd
        self.branch = branch
        self.model = model or self.default_model
        self.now = start
        self.rows: list[dict[str, Any]] = []
        self._ids_made = 0

    @abstractmethod
    def user(self, text: str) -> Self: ...

    @abstractmethod
    def assistant(
        self,
        text: str,
        input_tokens: int = 100,
        output_tokens: int = 20,
        cache_read: int = 0,
        cache_write: int = 0,
    ) -> Self:
        """The only step that uses tokens. `input_tokens` excludes the cached ones."""

    @abstractmethod
    def thinking(self, text: str) -> Self: ...

    @abstractmethod
    def tool(self, name: str, arguments: dict[str, Any], result: str) -> Self: ...

    @abstractmethod
    def shell(self, command: str, output: str, exit_code: int = 0) -> Self: ...

    @abstractmethod
    def read(self, path: str, text: str, start: int = 1) -> Self: ...

    @abstractmethod
    def edit(self, path: str, old: str, new: str) -> Self: ...

    @abstractmethod
    def write(self, path: str, text: str) -> Self: ...

    @abstractmethod
    def compact(self, summary: str) -> Self: ...

    @abstractmethod
    def subagent(self, task: str) -> Self:
        """Adds the call here, and returns the sub-agent's own transcript."""

    @abstractmethod
    def fork(self) -> Self:
        """Returns a new session that continues from this point."""

    def wait(self, minutes: float) -> Self:
        self.now += timedelta(minutes=minutes)
        return self

    def to_bytes(self) -> bytes:
        return b"".join(jsonio.dumps(row) + b"\n" for row in self.rows)

    def _new_id(self) -> str:
        """The same steps in the same session give the same bytes."""
        self._ids_made += 1
        name = f"{self.session_id}/{self.agent_id}/{self._ids_made}"
        return str(uuid.uuid5(uuid.NAMESPACE_URL, name))

    def _tick(self) -> str:
        stamp = self.now.astimezone(UTC).isoformat(timespec="milliseconds")
        self.now += timedelta(seconds=1)
        return stamp.replace("+00:00", "Z")

    def _absolute(self, path: str) -> str:
        return posixpath.join(self.cwd, path)

    def _branch_off(self, session_id: str) -> Self:
        return type(self)(session_id, self.cwd, self.branch, self.model, self.now)
