"""What detectors read: a few facts about each session, and the window and thresholds in force."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from msgspec import Struct


class Sighting(Struct, array_like=True):
    """Something that happened in one message."""

    message_id: str
    at: datetime | None
    tokens: int
    name: str = ""  # A path or a command.
    detail: str = ""  # A read's checksum, or an error line.


class Failure(Struct, array_like=True):
    first: Sighting
    steps: list[int]  # Of its command.
    fixed_in: str = ""  # The message in which that command passed.


class Digest(Struct, omit_defaults=True):
    """One session or sub-agent, reduced as its messages arrive. Every collection is bounded."""

    position: int = -1
    requests: list[str] = []
    first_message_id: str = ""
    turns: int = 0
    tool_calls: int = 0
    failed_calls: int = 0
    explorations: int = 0
    edits: int = 0
    edited: set[str] = set()
    reads: dict[str, Sighting] = {}  # The first of each text of each file.
    failures: dict[str, Failure] = {}  # By signature.
    streaks: dict[str, list[Sighting]] = {}  # Failures of each command since the last edit.
    loops: dict[str, list[Sighting]] = {}  # Streaks that repeated, by their first message.
    floods: list[Sighting] = []  # `detail` is the number of tokens that replay removes.
    # From the replies' token counts.
    replies: int = 0
    tokens: int = 0
    cache_read_tokens: int = 0
    peak_context: int = 0
    context_shrank: bool = False
    rebuilds: list[Sighting] = []  # Of the cache; `detail` is the minutes waited before.


@dataclass(frozen=True)
class Trace:
    id: UUID
    owner_id: UUID
    project_id: UUID | None
    started_at: datetime
    last_at: datetime
    digest: Digest
    client: str = ""
    model: str = ""
    teams: frozenset[UUID] = frozenset()
    subagents: Sequence[Digest] = ()
    is_over: bool = True
    is_fork: bool = False
    is_first_in_project: bool = False  # Of its owner's.
    could_compress: bool = False
    was_compressed: bool = False
    category: str = "other"
    wanted_a_change: bool = False
    dollars_a_million: float | None = None  # Its model's price for output.
    meaning: Sequence[float] = ()  # A unit vector, if it has been embedded.

    @property
    def family(self) -> list[Digest]:
        return [self.digest, *self.subagents]

    @property
    def tokens(self) -> int:
        return sum(digest.tokens for digest in self.family)

    @property
    def edited(self) -> set[str]:
        return {path for digest in self.family for path in digest.edited}


@dataclass(frozen=True)
class Window:
    start: datetime
    end: datetime
    thresholds: Mapping[str, float]
    history: Sequence[Trace]  # Oldest first; from before the window too, for baselines.
    compression_required_since: datetime | None = None

    @property
    def days(self) -> int:
        return round((self.end - self.start).total_seconds() / 86400)

    @property
    def traces(self) -> list[Trace]:
        return [t for t in self.history if t.last_at >= self.start and t.started_at <= self.end]

    def holds(self, sighting: Sighting) -> bool:
        return sighting.at is None or self.start <= sighting.at <= self.end


@dataclass(frozen=True)
class Evidence:
    session_id: UUID
    detail: str
    message_id: str = ""


@dataclass(frozen=True)
class Finding:
    pattern: str
    scope: str  # member, project, team or organization
    key: tuple[object, ...]  # With the pattern, its stable identity.
    summary: str
    recommendation: str
    evidence: Sequence[Evidence]
    member_id: UUID | None = None  # Set where it is about one person, who alone sees it.
    tokens: int | None = None  # That the window would have saved; None where that is unknown.
    formula: str = ""
    baseline: Sequence[UUID] = field(default=())  # Sessions compared with, beside the evidence.
