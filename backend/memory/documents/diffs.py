"""A session's newest changes, within a number of lines."""

import re
from itertools import accumulate

from django.db.models import QuerySet

from backend.archive.models import Message, Session
from backend.common.text import counted, storable
from backend.memory.dag.leaves import path_shortener
from backend.memory.extractive.prose import code, printable
from backend.transcripts.model import Action

DEFAULT_LINES, MOST_LINES = 50, 2000
EDITS_READ = 200
EDIT_MAX_BYTES = 2**19
LINE_MAX_CHARS = 160
# Less than this says nothing of a file.
LEAST_LINES_A_FILE, LEAST_CHARS_A_FILE = 10, 500

_SUPPORTING = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|docs)[/_.]|\.(?:md|txt|lock|sum)$")


def edits(sessions: QuerySet[Session]) -> list[Message]:
    """The newest, oldest first."""
    messages = Message.objects.filter(
        session__in=sessions, action=Action.EDIT, failed=False, recalled=False
    )
    newest = messages.filter(size__lte=EDIT_MAX_BYTES).order_by("-at", "-position")[:EDITS_READ]
    return list(newest)[::-1]


def diffs(session: Session, messages: list[Message], max_lines: int, max_chars: int) -> str:
    """A section with the files that were changed last, each from its newest change back."""
    relative = path_shortener(session)
    files: dict[str, list[str]] = {}
    for message in reversed(messages):
        for touch in message.entry.files:
            if changes := _changes(touch.diff):
                files.setdefault(relative(touch.path), []).extend(changes)
    # The work itself says more than its tests, its documents or scratch files.
    paths = sorted(files, key=lambda path: (path.startswith("/"), bool(_SUPPORTING.search(path))))
    lines_left, chars_left = max_lines, max_chars
    parts: list[str] = []
    shown = 0
    for number, path in enumerate(paths):
        sharers = min(len(paths) - number, max(chars_left // LEAST_CHARS_A_FILE, 1))
        sharers = min(sharers, max(lines_left // LEAST_LINES_A_FILE, 1))
        sizes = accumulate(len(line) + 1 for line in files[path][: lines_left // sharers])
        lines = files[path][: sum(size <= chars_left // sharers for size in sizes)]
        lines = lines[:-1] if lines and lines[-1].startswith("@@") else lines
        if len(lines) < min(len(files[path]), 4) and parts:
            break
        parts += [_block(path, lines)] if lines else []
        lines_left, shown = lines_left - len(lines), shown + len(lines)
        chars_left -= len(path) + sum(len(line) + 1 for line in lines)
    if parts and (cut := sum(map(len, files.values())) - shown):
        parts.append(f"Cut short: at least {counted(cut, 'more line')} changed.")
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
