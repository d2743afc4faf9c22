"""What a parser remembers between uploads. Every collection in it has a limit."""

from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct, field

from backend.transcripts.model import Entry, Facts, FileTouch, Tool

K = TypeVar("K")
V = TypeVar("V")


class Call(Struct, omit_defaults=True):
    """A tool call that waits for its result."""

    key: str
    tool: Tool
    files: list[FileTouch] = []  # What it touches if it succeeds.
    recalled: bool = False
    result: Entry | None = None  # For clients that report a result in several records.


class Stream(Struct, omit_defaults=True):
    """Each copy of a file is read on its own, so that two devices cannot confuse each other."""

    cwd: str = ""
    model: str = ""
    at: datetime | None = None
    calls: dict[str, Call] = {}
    early_results: dict[str, Entry] = {}
    bad_records: int = 0
    unknown_records: dict[str, int] = {}
    compactions_announced: int = 0
    document: list[bytes] = []  # The lines so far of an indented document.
    notes: dict[str, Any] = {}  # The client module's own; plain JSON.


class Spills(Struct, omit_defaults=True):
    """Results whose whole text is in a side file, by that file's name."""

    previews: dict[str, Entry] = {}
    files: dict[str, str] = {}
    joined: dict[str, str] = {}  # To the key of the result.
    turns_waited: int = 0


class State(Struct, omit_defaults=True):
    facts: Facts = field(default_factory=Facts)
    title_rank: int = 0
    ended_at: datetime | None = None
    bad_records: dict[str, int] = {}  # By stream name: the most that any one copy had.
    streams: dict[str, Stream] = {}
    spills: Spills = field(default_factory=Spills)
    notes: dict[str, Any] = {}


def remember(recent: dict[K, V], key: K, value: V, limit: int) -> None:
    """Stores the value as the newest, and forgets the oldest past the limit."""
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
