"""What a run of notes adds up to: its turns, files, failures and loose ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from backend.memory.extractive import commands
from backend.memory.extractive.notes import Note, Topic

RUNS = (Topic.TEST, Topic.CHECK, Topic.COMMAND)
# Older failures that were never run again are history, not state.
FAILURES_WATCHED = 50


@dataclass
class Turn:
    request: Note | None
    answers: str = ""  # The question or offer that ended the turn before.
    notes: list[Note] = field(default_factory=list)

    @property
    def reply(self) -> Note | None:
        """The last thing that the assistant said, other than what it would do next."""
        return next((note for note in reversed(self.notes) if note.topic is Topic.REPLY), None)

    @property
    def changes(self) -> int:
        return sum(note.topic in (Topic.FILE, Topic.COMMIT) for note in self.notes)


@dataclass
class ChangedFile:
    path: str
    how: str
    edits: int = 0
    added: int = 0
    removed: int = 0


@dataclass
class Failure:
    """One command's failures, until it passed."""

    last: Note
    times: int = 1
    edited: dict[str, None] = field(default_factory=dict)
    passed: Note | None = None


class Story:
    def __init__(self, notes: Sequence[Note]) -> None:
        self.notes = notes

    def on(self, *topics: Topic) -> list[Note]:
        return [note for note in self.notes if note.topic in topics]

    @cached_property
    def turns(self) -> list[Turn]:
        turns: list[Turn] = []
        for note in self.notes:
            if note.topic is not Topic.REQUEST:
                turns = turns or [Turn(None)]
                turns[-1].notes.append(note)
            elif not (turns and turns[-1].request and turns[-1].request.text == note.text):
                before = turns[-1].reply if turns else None
                turns.append(Turn(note, before.subject if before else ""))
        return turns

    @cached_property
    def files(self) -> list[ChangedFile]:
        files: dict[str, ChangedFile] = {}
        for note in self.on(Topic.FILE):
            file = files.setdefault(note.subject, ChangedFile(note.subject, note.text))
            if "delete" in (note.text, file.how):
                file.how = note.text
            file.edits += 1
            file.added += note.added
            file.removed += note.removed
        return list(files.values())

    @cached_property
    def failures(self) -> list[Failure]:
        failures: list[Failure] = []
        failing: dict[str, Failure] = {}
        for note in self.notes:
            if note.failed and note.subject in failing:
                failing[note.subject].last = note
                failing[note.subject].times += 1
            elif note.failed:
                failures.append(failing.setdefault(note.subject, Failure(note)))
                if len(failing) > FAILURES_WATCHED:
                    del failing[next(iter(failing))]
            for command, failure in list(failing.items()):
                if note.topic is Topic.FILE:
                    failure.edited[note.subject] = None
                elif note.topic in RUNS and not note.failed:  # noqa: SIM102
                    if commands.covers(note.subject, command):
                        failing.pop(command).passed = note
        return failures

    @cached_property
    def tasks(self) -> list[Note]:
        """The to-do list as it last stood."""
        tasks: dict[str, Note] = {}
        for note in self.on(Topic.NEW_PLAN, Topic.TASK):
            if note.topic is Topic.NEW_PLAN:
                tasks = {}
            elif text := note.text or (note.subject in tasks and tasks[note.subject].text):
                tasks[note.subject] = Note(
                    Topic.TASK, text, message_id=note.message_id, closed=note.closed
                )
        return list(tasks.values())

    @cached_property
    def recent(self) -> list[Note]:
        """The notes of the last turn that changed something, and of the few after it."""
        turns = self.turns[-4:]
        start = max((n for n, turn in enumerate(turns) if turn.changes), default=0)
        return [note for turn in turns[start:] for note in turn.notes]
