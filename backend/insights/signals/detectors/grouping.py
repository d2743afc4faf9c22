from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from backend.insights.signals.trace import Sighting, Trace

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Seen = tuple[Trace, Sighting]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def once_a_session(seen: Iterable[Seen]) -> list[Seen]:
    """Also leaves out a fork's copy of a sighting, which has the same time."""
    sessions, times, kept = set(), set(), []
    for trace, sighting in seen:
        if trace.id not in sessions and (
            sighting.at is None or (trace.owner_id, sighting.at) not in times
        ):
            kept.append((trace, sighting))
        sessions.add(trace.id)
        times.add((trace.owner_id, sighting.at))
    return kept
