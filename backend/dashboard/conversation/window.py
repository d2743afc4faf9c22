"""Chooses the stretch of a session to show, at a cost that does not depend on its length."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from backend.archive.models import Message
from backend.common.database import any_of
from backend.transcripts.model import Kind

PROSE_KINDS = (Kind.USER, Kind.ASSISTANT, Kind.COMPACTION)
WINDOW_MESSAGES = 60
WINDOW_BYTES = 4 * 2**20
# Markdown is what takes time.
WINDOW_PROSE_BYTES = 48_000
LEAD_IN_MESSAGES = 6
# How far a window may stretch to keep calls with their results.
STRETCH_MESSAGES = 40


class Slot(NamedTuple):
    id: UUID
    position: int
    kind: str
    size: int


@dataclass(frozen=True)
class Window:
    messages: list[Message]
    has_earlier: bool
    has_later: bool


def _walk(messages: QuerySet[Message], count: int, *, backwards: bool) -> list[Slot]:
    ordered = messages.order_by("-position" if backwards else "position")
    slots = list(map(Slot._make, ordered.values_list(*Slot._fields)[: count + STRETCH_MESSAGES]))
    size = prose = 0
    for index, slot in enumerate(slots):
        if size >= 2 * WINDOW_BYTES:
            return slots[:index]
        if index >= count or size >= WINDOW_BYTES or prose >= WINDOW_PROSE_BYTES:
            first, second = (slot, slots[index - 1]) if backwards else (slots[index - 1], slot)
            if first.kind != Kind.TOOL_CALL and second.kind != Kind.TOOL_RESULT:
                return slots[:index]
        size += slot.size
        if slot.kind in PROSE_KINDS:
            prose += min(slot.size, WINDOW_PROSE_BYTES // 6)
    return slots


def _load(messages: QuerySet[Message], slots: list[Slot]) -> Window:
    if not slots:
        return Window([], False, False)
    positions = [slot.position for slot in slots]
    chosen = messages.filter(any_of("id", (slot.id for slot in slots), "uuid"))
    return Window(
        list(chosen.order_by("position")),
        messages.filter(position__lt=min(positions)).exists(),
        messages.filter(position__gt=max(positions)).exists(),
    )


def starting_at(messages: QuerySet[Message], position: int, lead_in: int = 0) -> Window:
    slots = _walk(messages.filter(position__gte=position), WINDOW_MESSAGES, backwards=False)
    if lead_in:
        slots += _walk(messages.filter(position__lt=position), lead_in, backwards=True)
    return _load(messages, slots)


def ending_before(messages: QuerySet[Message], position: int) -> Window:
    earlier = messages.filter(position__lt=position)
    return _load(messages, _walk(earlier, WINDOW_MESSAGES, backwards=True))
