"""Who has hit an error, and what was done before the same command passed."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Subquery

from backend.accounts.models import Member
from backend.archive.access import note_read
from backend.archive.models import Session
from backend.archive.rows import ROW_RELATIONS
from backend.common.text import one_line
from backend.search import changes, documents, failures, files, tokens
from backend.search.filters import Filters
from backend.search.models import Run, Touch

# A failure with another signature is the same error if it holds this much of its words.
SAME_ERROR_COVERAGE = 0.85
MAX_FAILURES = 100
_SPARE_FIXES = 2
EDITS_SHOWN = 4
COMMANDS_SHOWN = 4
COMMAND_CHARS = 200
_COMMANDS_READ = 50


class Remedy(TypedDict):
    error: str  # As it was seen.
    command: str
    failed_at: datetime
    message_id: str
    resolved: bool
    passed_at: datetime | None
    edits: list[changes.Change]
    commands: list[str]
    more_steps: int  # Edits and commands that are not shown.
    explanation: str | None  # What the assistant said before its first step.


@dataclass(frozen=True)
class Fix:
    session: Session  # A root.
    remedy: Remedy


@dataclass
class Fixes:
    fixes: list[Fix] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def failures_in(sessions: QuerySet[Session]) -> QuerySet[Run]:
    """Each has `passed_position`: where every step of its command next passed, or None."""
    passes = Run.objects.filter(
        session=OuterRef("session"),
        position__gt=OuterRef("position"),
        failed=False,
        steps__contains=OuterRef("steps"),
    )
    first = Subquery(passes.order_by("position").values("position")[:1])
    return Run.objects.filter(session__in=sessions, failed=True).annotate(passed_position=first)


def find_fix(viewer: Member, error: str, filters: Filters, *, limit: int = 3) -> Fixes:
    """One fix a session: those that were resolved first, then the likest, then the newest."""
    sessions = filters.sessions(viewer)
    failed = failures_in(sessions).filter(organization=viewer.organization_id)
    lines = failures.error_lines(error)
    likeness = _likeness(failed.order_by("-at"), lines)
    found = failed.filter(id__in=likeness).select_related("session", "message").defer("lexemes")
    runs = list(found.defer("message__body"))
    runs = [run for run in runs if not run.message.copied] or runs
    # Of several failures in a row, what followed the last is what worked.
    runs.sort(key=lambda run: (_is_resolved(run), likeness[run.id], run.at, run.position))
    chosen: dict[UUID, Run] = {}
    for run in reversed(runs):
        if len(chosen) < limit + _SPARE_FIXES:
            chosen.setdefault(run.session.root_id, run)
    roots = Session.objects.select_related(*ROW_RELATIONS).in_bulk(chosen)
    every = [Fix(roots[key], remedy_of(run, lines)) for key, run in chosen.items()]
    # A command that passed when it was merely run again teaches less.
    every.sort(key=lambda fix: not (fix.remedy["edits"] or fix.remedy["commands"]))
    result = Fixes(every[:limit])
    for fix in result.fixes:
        note_read(viewer, fix.session, "find_fix")
    if not runs:
        result.notes.append("No command in a session that you can see failed with this error.")
    elif not any(map(_is_resolved, runs)):
        result.notes.append("This error was seen, but never resolved: the command did not pass.")
    if encrypted := sessions.filter(key__isnull=False, agent_id="").count():
        result.notes.append(f"Encrypted sessions that were not searched: {encrypted}.")
    return result


def fixed_failures(sessions: QuerySet[Session]) -> QuerySet[Run]:
    """The latest resolved failure of each error. `sessions` have been through `visible_to`."""
    resolved = failures_in(sessions).filter(
        Q(passed_position__isnull=False), signature__isnull=False
    )
    latest = resolved.filter(message__copied=False).order_by("signature", "-at", "-position")
    return failures_in(sessions).filter(id__in=latest.distinct("signature").values("id"))


def _passed_position(run: Run) -> int | None:
    position: int | None = vars(run)["passed_position"]
    return position


def _is_resolved(run: Run) -> bool:
    return _passed_position(run) is not None


def _likeness(failed: QuerySet[Run], lines: list[str]) -> dict[int, float]:
    """By run: 2 for the same signature, else how much of the first error's words it holds."""
    if not lines:
        return {}
    text = failures.stable(lines[0])
    alike = documents.rank(failed, text, limit=MAX_FAILURES, least=SAME_ERROR_COVERAGE)
    same = failed.filter(signature=failures.signature(lines)).values_list("id", flat=True)
    likeness = {one.row.id: round(one.coverage, 1) for one in alike}
    return likeness | dict.fromkeys(same[:MAX_FAILURES], 2.0)


def remedy_of(run: Run, like: list[str] | None = None) -> Remedy:
    """`run` is from `failures_in`. Of its errors, the one most like those given is shown."""
    words = tokens.lexemes(failures.stable(like[0])) if like else set()
    seen = failures.error_lines(run.message.entry.text)
    remedy = Remedy(
        error=one_line(
            max(seen, key=lambda line: len(words & tokens.lexemes(line)), default=""),
            failures.LINE_MAX_CHARS,
        ),
        command=one_line(changes.command_of(run.message), COMMAND_CHARS),
        failed_at=run.at.replace(microsecond=0),
        message_id=run.message.public_id,
        resolved=False,
        passed_at=None,
        edits=[],
        commands=[],
        more_steps=0,
        explanation=None,
    )
    if (end := _passed_position(run)) is None:
        return remedy
    between = {"session": run.session, "position__gt": run.position, "position__lte": end}
    edits = Touch.objects.filter(files.CHANGES, **between).order_by("position")
    worked = Run.objects.filter(failed=False, **between).select_related("message").defer("lexemes")
    passed = worked.get(position=end)
    # The passing line may hold the fix too, as in `npm install && npm test`.
    steps = [*worked.filter(position__lt=end).order_by("position")[:_COMMANDS_READ], passed]
    lines = (one_line(changes.command_of(step.message), COMMAND_CHARS) for step in steps)
    commands = [line for line in dict.fromkeys(lines) if line != remedy["command"]]
    shown = list(edits.select_related("message", "session")[:EDITS_SHOWN])
    first = min(step.position for step in (*shown, *steps))
    remedy["resolved"], remedy["passed_at"] = True, passed.at.replace(microsecond=0)
    remedy["edits"] = [changes.describe(touch) for touch in shown]
    remedy["commands"] = commands[:COMMANDS_SHOWN]
    remedy["more_steps"] = edits.count() - len(shown) + len(commands[COMMANDS_SHOWN:])
    remedy["explanation"] = changes.last_said(run.session, run.position, first)
    return remedy
