"""What a search returns, to the dashboard and to REST alike."""

from dataclasses import dataclass, field
from typing import Any

from backend.archive.models import Message, Session
from backend.search.highlights import Excerpt


@dataclass(frozen=True)
class Highlight:
    excerpt: Excerpt
    message: Message | None  # It may be a sub-agent's. None: the session's heading matched.


@dataclass(frozen=True)
class Hit:
    session: Session
    highlights: list[Highlight] = field(default_factory=list)


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    memories: list[dict[str, Any]] = field(default_factory=list)  # With `record_type=memory`.
    notes: list[str] = field(default_factory=list)  # Sentences for whoever searched.
    encrypted: int = 0  # Sessions in the scope that could not be looked inside.
    next_cursor: str | None = None
