"""What hooks gave to a session, as its laptop recorded it."""

from dataclasses import dataclass
from datetime import datetime

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.common.tokens import estimate_tokens
from backend.transcripts.model import Kind
from backend.transcripts.recall import FENCE_END, FENCE_START, INJECTED

READ_MAX_MESSAGES = 1000


@dataclass(frozen=True)
class Injected:
    at: datetime | None
    text: str
    tokens: int  # Estimated.


def injected_into(session: Session, viewer: Member) -> list[Injected]:
    """For its owner alone: it is other sessions' text."""
    if session.owner_id != viewer.id:
        return []
    recalled = session.message_set.filter(kind=Kind.CONTEXT, recalled=True).order_by("position")
    entries = (message.entry for message in recalled[:READ_MAX_MESSAGES])
    return [
        Injected(
            entry.at,
            entry.text.removeprefix(f"{FENCE_START}>").removesuffix(FENCE_END).strip(),
            estimate_tokens(entry.text),
        )
        for entry in entries
        if entry.label == INJECTED
    ]
