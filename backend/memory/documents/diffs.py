"""A session's newest changes, within a number of lines."""

import re

from django.db.models import QuerySet

from backend.archive.models import Message, Session
from backend.common.text import storable
from backend.memory.dag.leaves import path_shortener
from backend.memory.extractive.prose import code, counted, printable
from backend.transcripts.model import Action

DEFAULT_LINES, MOST_LINES = 50, 2000
EDITS_READ = 200
EDIT_MAX_BYTES = 2**19
LINE_MAX_CHARS = 160
# Fewer lines than this say nothing of a file.
LEAST_LINES_A_FILE = 10


def edits(sessions: QuerySet[Session]) -> list[Message]:
    """The newest, oldest first."""
    messages = Message.objects.filter(
        session__in=sessions, action=Action.EDIT, failed=False, recalled=False
    )
    newest = messages.filter(size__lte=EDIT_MAX_BYTES).order_by("-at", "-position")[:EDITS_READ]
    return list(newest)[::-1]


def diffs(session: Session, messages: list[Message], max_lines: int) -> str:
    """A section with the files that were changed last, each from its newest change back."""
    relative = path_shortener(session)
    files: dict[str, list[str]] = {}
    for message in reversed(messages):
        for touch in message.entry.files:
            if touch.diff:
                files.setdefault(relative(touch.path), []).extend(_changes(touch.diff))
    chosen: list[str] = []
    needed = 0
    for path in sorted(files, key=lambda path: path.startswith("/")):
        needed += min(len(files[path]), LEAST_LINES_A_FILE)
        if chosen and needed > max_lines:
            break
        chosen.append(path)
    shown, left = {}, max_lines
    for number, path in enumerate(sorted(chosen, key=lambda path: len(files[path]))):
        shown[path] = files[path][: left // (len(chosen) - number)]
        left -= len(shown[path])
    parts = [_block(path, shown[path]) for path in chosen if shown[path]]
    if parts and (cut := sum(map(len, files.values())) - sum(map(len, shown.values()))):
        parts.append(f"Cut to {counted(max_lines, 'line')}; at least {cut:,} more are not shown.")
    return "\n\n".join(["## Diffs", *parts]) if parts else ""


def _changes(diff: str) -> list[str]:
    """Without context, which would use up most of the lines."""
    lines = diff.splitlines()
    kept = [line for line in lines if line.startswith(("+", "-", "@@")) and line[1:].strip()]
    return [line if len(line) <= LINE_MAX_CHARS else f"{line[:LINE_MAX_CHARS]}…" for line in kept]


def _block(path: str, lines: list[str]) -> str:
    body = storable(printable("\n".join(lines)))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{code(path, 200)}\n{fence}diff\n{body}\n{fence}"
