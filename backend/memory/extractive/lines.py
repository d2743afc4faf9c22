"""The lines that a story offers to each section, ranked."""

import math
import posixpath
from collections.abc import Iterable, Sequence

from backend.common.text import counted
from backend.memory.extractive.layout import Line
from backend.memory.extractive.notes import Note, Topic
from backend.memory.extractive.prose import clip, code
from backend.memory.extractive.story import RUNS, Failure, Story, Turn

# A shorter request, such as "yes, go on", means nothing by itself.
SUBSTANTIAL_CHARS = 30
FRESH_TURNS = 4
FAILING_LISTED = 2
_HOW = {"create": "created", "delete": "deleted", "edit": "edited"}


def is_substantial(request: Note | None) -> bool:
    return request is not None and len(request.text) >= SUBSTANTIAL_CHARS


def asked(turn: Turn, max_chars: int) -> str:
    """A bare "yes" comes with what it agreed to."""
    if turn.request is None:
        return ""
    is_assent = turn.answers and len(turn.request.text) < 2 * SUBSTANTIAL_CHARS
    to = f" (after: {clip(turn.answers, max_chars)})" if is_assent else ""
    return clip(turn.request.text, max_chars) + to


def importance(turn: Turn, recency: float) -> float:
    return math.log2(1 + turn.changes) / 2 + is_substantial(turn.request) + 2 * recency


def turns(story: Story) -> list[Line]:
    """Each request, with the start of the answer that ended its turn."""
    lines = []
    room = 330 if len(story.turns) <= 4 else 170
    first = next((turn for turn in story.turns if is_substantial(turn.request)), None)
    for number, turn in enumerate(story.turns, 1):
        answer = clip(turn.reply.text, room) if turn.reply else ""
        rank = 100 if turn is first else importance(turn, number / len(story.turns))
        if text := "\n  - ".join(filter(None, (asked(turn, room), answer))):
            lines.append(Line(text, rank + 50 * (number == len(story.turns))))
    return lines


def weighed(notes: Sequence[Note]) -> list[Line]:
    """Of two that weigh the same, the later is likelier to still hold."""
    latest = {note.text[:60].lower(): note for note in notes}.values()
    return [
        Line(
            f"User: {note.text}" if note.subject == "user" else note.text,
            note.weight + 1.5 * number / len(latest),
            note.message_id,
        )
        for number, note in enumerate(latest)
    ]


def files(story: Story) -> list[Line]:
    lines = []
    for file in story.files:
        size = f", +{file.added} -{file.removed}" if file.added or file.removed else ""
        is_scratch = file.path.startswith(("/", "~")) or ":" in file.path[:2]
        rank = math.log(2 + file.added + file.removed) + math.log(file.edits) - 10 * is_scratch
        lines.append(Line(f"{code(file.path, 120)} ({_HOW[file.how]}{size})", rank))
    return lines


def verdict(run: Note) -> str:
    result = "failed" if run.failed else "ran" if run.topic is Topic.COMMAND else "passed"
    return f"{code(run.subject, 90)} {result}{': ' if run.text else ''}{run.text}."


def commands(story: Story) -> list[Line]:
    """The last run of each that ended well, and the commits."""
    last = {note.subject or note.text: note for note in story.on(*RUNS, Topic.COMMIT)}
    order = (Topic.COMMAND, Topic.CHECK, Topic.COMMIT, Topic.TEST)
    return [
        Line(
            f"Committed {note.text}" if note.topic is Topic.COMMIT else verdict(note),
            order.index(note.topic) + 2 * number / len(last),
        )
        for number, note in enumerate(last.values())
        if not note.failed
    ]


def failures(story: Story) -> list[Line]:
    """Commands that failed and what mended them, then what was tried and given up."""
    lines = [
        Line(
            _failure(failure),
            (failure.last.topic is not Topic.COMMAND)
            + bool(failure.passed and failure.edited)
            + bool(failure.last.text)
            + 1.5 * number / len(story.failures),
            failure.last.message_id,
        )
        for number, failure in enumerate(story.failures)
    ]
    return lines + weighed(story.on(Topic.SETBACK))


def _failure(failure: Failure) -> str:
    run = failure.last
    times = f" {counted(failure.times, 'time')}" if failure.times > 1 else ""
    text = f"{code(run.subject, 80)} failed{times}{': ' if run.text else ''}{run.text}."
    if failure.passed is None:
        return f"{text} Not seen to pass afterwards."
    edits = file_names(failure.edited)
    return f"{text} Passed after editing {edits}." if edits else f"{text} Passed on a later run."


def file_names(paths: Iterable[str]) -> str:
    names = list(dict.fromkeys(code(posixpath.basename(path), 50) for path in paths))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def loose_ends(story: Story) -> list[Line]:
    # Assistants often leave a list behind without ticking it off.
    is_old = not any(n.topic is Topic.TASK for t in story.turns[-FRESH_TURNS:] for n in t.notes)
    label, rank = ("On an older to-do list", 1) if is_old else ("To do", 8)
    lines = [
        Line(f"{label}: {task.text}", rank - number / 100, task.message_id)
        for number, task in enumerate(story.tasks)
        if not task.closed
    ]
    recent = {id(note): number for number, note in enumerate(story.recent)}
    failing = [f.last for f in story.failures if not f.passed and id(f.last) in recent]
    checks = [run for run in failing if run.topic is not Topic.COMMAND]
    lines += [
        Line(f"Still failing: {code(run.subject, 90)}", 9, run.message_id)
        for run in sorted(checks, key=lambda run: recent[id(run)])[-FAILING_LISTED:]
    ]
    if story.turns and (reply := story.turns[-1].reply) and reply.subject:
        lines.append(Line(f"The assistant last offered or asked: {reply.subject}", 7))
    return lines + weighed([note for note in story.recent if note.topic is Topic.OPEN])


def recap(story: Story) -> list[Line]:
    """The client's latest summary, which covers its earlier ones."""
    notes = story.on(Topic.RECAP)
    return [
        Line(f"{note.subject}: {note.text}" if note.subject else note.text, -number)
        for number, note in enumerate(notes)
        if note.message_id == notes[-1].message_id
    ]
