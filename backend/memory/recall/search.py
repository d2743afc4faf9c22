"""`lcm_search`: one question put to each layer of memory."""

from collections.abc import Collection
from itertools import chain, zip_longest
from typing import NotRequired, TypedDict

from backend.accounts.models import Member
from backend.memory.promoted import reading
from backend.memory.promoted.rows import MemoryRow, rows_of
from backend.memory.recall import grep
from backend.memory.recall.reach import Reach

LAYERS = ("episodic", "promoted")


class Layers(TypedDict):
    episodic: list[grep.MessageHit | grep.SummaryHit]
    promoted: list[MemoryRow]
    hint: NotRequired[str]


def search(
    viewer: Member,
    reach: Reach,
    query: str,
    *,
    layers: Collection[str] = (),
    tags: Collection[str] = (),
    limit: int = 8,
) -> Layers:
    """No layer named means both. Only memories have tags, and must have all that are given."""
    found = Layers(episodic=[], promoted=[])
    if not layers or "promoted" in layers:
        memories = reading.search(reach.memories, query, tags=tags, limit=limit)
        found["promoted"] = rows_of(viewer, memories)
    if query and (not layers or "episodic" in layers):
        matches = grep.grep(viewer, reach, query, limit=limit)
        # Their scores are not on one scale, so messages and summaries take turns.
        mixed = chain.from_iterable(zip_longest(matches["messages"], matches["summaries"]))
        found["episodic"] = [hit for hit in mixed if hit is not None][:limit]
        if "hint" in matches:
            found["hint"] = matches["hint"]
    return found
