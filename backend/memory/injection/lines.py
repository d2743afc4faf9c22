"""One memory as one line."""

from collections.abc import Sequence

from backend.accounts.models import Member
from backend.common.text import one_line
from backend.memory.models import Memory
from backend.memory.promoted.rows import stale_among

LESSON_MAX_CHARS = 320


def memory_lines(viewer: Member, memories: Sequence[Memory]) -> list[str]:
    stale, lines = stale_among(viewer, memories), []
    for memory in memories:
        facts = [memory.id, f"confidence {memory.confidence}"]
        facts += [f"from {memory.author.user.email}"] if memory.author_id != viewer.id else []
        facts += ["possibly stale"] if memory.id in stale else []
        lines.append(f"- {one_line(memory.body.text, LESSON_MAX_CHARS)} ({', '.join(facts)})")
    return lines
