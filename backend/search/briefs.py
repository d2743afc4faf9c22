"""A file's brief: who changed it, when, how and why; or which edit wrote some of its lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import QuerySet

from backend.accounts.models import Member
from backend.archive.access import note_read
from backend.archive.models import Session
from backend.archive.rows import ROW_RELATIONS
from backend.search import changes, files
from backend.search.changes import Change, Why
from backend.search.filters import Filters
from backend.search.models import Touch

CHANGES_A_SESSION = 2
# A snippet is looked for in this many of the newest edits.
BLAME_MAX_EDITS = 1000
_BATCH = 100


@dataclass(frozen=True)
class Chapter:
    """One session's part in the file's history. An encrypted one has no changes or reasons."""

    session: Session
    files: list[files.FileUse]
    changes: list[Change]
    why: Why
    lines_written: int | None = None  # Of the snippet's.


@dataclass
class Brief:
    chapters: list[Chapter] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def file_brief(
    viewer: Member, path: str, filters: Filters, *, snippet: str = "", limit: int = 5
) -> Brief:
    touches = files.own_touches(viewer, path, filters)
    edits = touches.filter(files.CHANGES, session__key=None).select_related("message", "session")
    edits = edits.order_by("-at", "-position")
    brief = Brief(list(_blame(edits, snippet, limit)) if snippet.strip() else [])
    if not brief.chapters:
        visits, more = files.visits(touches, limit)
        brief.chapters = [_chapter(visit, touches, edits) for visit in visits]
        if not visits:
            brief.notes.append(files.NOT_TOUCHED)
        elif snippet.strip():
            brief.notes.append("No captured edit wrote those lines. This is the file's history.")
        if more:
            brief.notes.append("More sessions touched it; search_by_filename lists them all.")
    for session in {chapter.session for chapter in brief.chapters}:
        note_read(viewer, session, "file_brief")
    if any(chapter.session.key_id for chapter in brief.chapters):
        brief.notes.append("What encrypted sessions changed, and why, is not shown.")
    return brief


def _chapter(visit: files.Visit, touches: QuerySet[Touch], edits: QuerySet[Touch]) -> Chapter:
    latest = list(edits.filter(session__root=visit.session)[:CHANGES_A_SESSION])
    reads = touches.filter(session__root=visit.session, session__key=None).order_by("-at")
    last = next(iter(latest or reads[:1]), None)
    why = changes.why(last.session, last.position) if last else None
    described = [changes.describe(touch) for touch in reversed(latest)]
    return Chapter(visit.session, visit.files, described, why or Why(request=None, reasoning=None))


def _squeeze(line: str) -> str:
    """Formatters change spaces and quotes after the assistant has written."""
    return "".join(line.split()).replace("'", '"').rstrip(",;")


def _blame(edits: QuerySet[Touch], snippet: str, limit: int) -> Iterator[Chapter]:
    """Gives each line to the newest edit that added it, as `git blame` would."""
    lines = set(filter(None, map(_squeeze, snippet.splitlines())))
    wanted = {line for line in lines if sum(map(str.isalnum, line)) >= 4} or lines
    writers: dict[str, tuple[Touch, int]] = {}
    for start in range(0, BLAME_MAX_EDITS, _BATCH):
        batch = list(edits[start : start + _BATCH])
        for touch in batch:
            for line, index in _written(touch, wanted).items():
                # Writing a whole file again repeats lines that an earlier edit is the reason for.
                if line not in writers or writers[line][0].how == "create":
                    writers[line] = (touch, index)
        if len(batch) < _BATCH:
            break
    written: dict[Touch, list[int]] = {}
    for touch, index in writers.values():
        written.setdefault(touch, []).append(index)
    best = sorted(written, key=lambda touch: (len(written[touch]), touch.at), reverse=True)[:limit]
    roots = Session.objects.select_related(*ROW_RELATIONS).in_bulk(
        [touch.session.root_id for touch in best]
    )
    for touch in best:
        change = changes.describe(touch, min(written[touch]))
        why = changes.why(touch.session, touch.position)
        yield Chapter(roots[touch.session.root_id], [], [change], why, len(written[touch]))


def _written(touch: Touch, wanted: set[str]) -> dict[str, int]:
    """The wanted lines that it added, each with its place among the changed lines."""
    lines = changes.changed_lines(touch)
    if touch.shell and not lines:
        lines = [f"+{changes.command_of(touch.message)}"]
    squeezed = [(line[0], _squeeze(line[1:])) for line in lines]
    removed = "\n".join(text for sign, text in squeezed if sign == "-")
    added = "\n".join(text if sign == "+" else "" for sign, text in squeezed)
    places = {line: added.find(line) for line in wanted if line not in removed}
    return {line: added.count("\n", 0, at) for line, at in places.items() if at >= 0}
