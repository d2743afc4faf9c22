"""Which sessions touched a file or a folder, and how."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypedDict
from uuid import UUID

from django.contrib.postgres.aggregates import BoolOr
from django.db.models import BooleanField, Count, ExpressionWrapper, Max, Q, QuerySet

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.rows import ROW_RELATIONS
from backend.common.paging import encode_cursor
from backend.search.filters import Filters, offset_of
from backend.search.models import Touch
from backend.search.paths import touches_of

FILES_A_ROW = 5
CHANGES = ~Q(how="read")
NOT_TOUCHED = "No session that you can see touched that path."


class FileUse(TypedDict):
    path: str
    how: str  # The most that was done to it: create, delete, edit or read.
    reads: int
    edits: int
    by_shell: bool  # Some of this was inferred from a command line.


@dataclass(frozen=True)
class Visit:
    session: Session  # A root; what its sub-agents did is included.
    last_at: datetime
    files: list[FileUse]
    more_files: int


def file_uses(touches: QuerySet[Touch]) -> dict[UUID, list[FileUse]]:
    """By root session, the most changed first."""
    counts = touches.values_list("session__root", "path", "how", "shell").annotate(n=Count("id"))
    uses: dict[UUID, dict[str, FileUse]] = {}
    for root_id, path, how, shell, count in counts:
        blank = FileUse(path=path, how="read", reads=0, edits=0, by_shell=False)
        use = uses.setdefault(root_id, {}).setdefault(path, blank)
        use["reads" if how == "read" else "edits"] += count
        use["how"] = min(use["how"], how)  # The alphabet happens to order them.
        use["by_shell"] |= shell
    return {root_id: _most_changed_first(files.values()) for root_id, files in uses.items()}


def _most_changed_first(uses: Iterable[FileUse]) -> list[FileUse]:
    return sorted(uses, key=lambda use: (-use["edits"], -use["reads"], use["path"]))


def own_touches(viewer: Member, path: str, filters: Filters) -> QuerySet[Touch]:
    """Without those that a fork merely repeats, unless the viewer can see no others."""
    touches = touches_of(viewer, replace(filters, file_path="").sessions(viewer), path)
    own = touches.filter(message__copied=False)
    return own if own.exists() else touches


def visits(
    touches: QuerySet[Touch], limit: int, cursor: str = ""
) -> tuple[list[Visit], str | None]:
    """The sessions that changed something, then those that only read; each newest first."""
    start = offset_of(cursor)
    changed = BoolOr(ExpressionWrapper(CHANGES, BooleanField()))
    by_root = touches.values_list("session__root").annotate(last=Max("at"), changed=changed)
    found = list(by_root.order_by("-changed", "-last", "session__root")[start : start + limit + 1])
    times = {root_id: last for root_id, last, _ in found[:limit]}
    sessions = Session.objects.select_related(*ROW_RELATIONS).in_bulk(times)
    uses = file_uses(touches.filter(session__root__in=times))
    page = [
        Visit(sessions[key], at, uses[key][:FILES_A_ROW], len(uses[key][FILES_A_ROW:]))
        for key, at in times.items()
        if key in sessions and key in uses
    ]
    return page, encode_cursor([start + limit]) if len(found) > limit else None
