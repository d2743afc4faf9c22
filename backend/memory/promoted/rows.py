"""How a memory is shown to one viewer."""

import posixpath
from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from django.conf import settings
from django.db.models import Max, QuerySet

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.models.messages import public_message_id
from backend.archive.rows import ROW_RELATIONS, session_row
from backend.archive.visibility import readable_by
from backend.memory.models.memories import Memory
from backend.search.models import Touch


class Evidence(TypedDict):
    session_id: UUID
    message_id: str | None


class MemoryRow(TypedDict):
    id: str
    text: str
    kind: str
    tags: list[str]
    author: str
    project_name: str | None  # None: it applies in every project.
    scope: str  # A drawn memory also reaches whoever can read its session.
    confidence: float
    votes: int
    pinned: bool
    possibly_stale: bool
    evidence: Evidence | None  # None unless the viewer can read that session.
    created_at: datetime


def readable_sessions(viewer: Member) -> QuerySet[Session]:
    """Not those that an admin could open only by oversight."""
    return Session.objects.filter(readable_by(viewer, None, oversight=False), is_erased=False)


def _source_id(memory: Memory) -> UUID | None:
    return memory.session_id or memory.stored_in_id


def rows_of(viewer: Member, memories: Sequence[Memory]) -> list[MemoryRow]:
    """Select `reading.RELATIONS` first."""
    sources = readable_sessions(viewer).filter(id__in=list(filter(None, map(_source_id, memories))))
    readable, stale = set(sources.values_list("id", flat=True)), stale_among(viewer, memories)
    rows = []
    for memory in memories:
        source, project = _source_id(memory), memory.project
        message_id = public_message_id(memory.message_id) if memory.message_id else None
        evidence = Evidence(session_id=source, message_id=message_id) if source else None
        row = MemoryRow(
            id=memory.id,
            text=memory.body.text,
            kind=memory.kind,
            tags=memory.tags,
            author=memory.author.user.email,
            project_name=project.name if project else None,
            scope=memory.scope,
            confidence=memory.confidence,
            votes=memory.votes,
            pinned=memory.is_pinned,
            possibly_stale=memory.id in stale,
            evidence=evidence if source in readable else None,
            created_at=memory.at.replace(microsecond=0),
        )
        rows.append(row)
    return rows


def stale_among(viewer: Member, memories: Sequence[Memory]) -> set[str]:
    """Those whose files a later session changed. Its own session was only acting on a lesson."""
    files = {memory: memory.body.files for memory in memories}
    names = {posixpath.basename(path).lower() for paths in files.values() for path in paths}
    if not names:
        return set()
    changes = Touch.objects.filter(
        organization=viewer.organization_id,
        name__in=names,
        at__gt=min(memory.at for memory in memories),
        session__in=readable_sessions(viewer),
    ).exclude(how="read")
    latest = changes.values_list("path", "session__project", "session__root").annotate(Max("at"))
    return {
        memory.id
        for path, project_id, root_id, at in latest
        for memory, paths in files.items()
        if at > memory.at
        and memory.project_id == project_id
        and root_id != _source_id(memory)
        and any(f"/{path}".endswith(f"/{named.lstrip('/')}") for named in paths)
    }


def as_search_rows(viewer: Member, memories: Sequence[Memory]) -> list[dict[str, Any]]:
    """With the fields of a session's row, which are null where the viewer can read no source."""
    rows = rows_of(viewer, memories)
    ids = [row["evidence"]["session_id"] for row in rows if row["evidence"]]
    sessions = Session.objects.select_related(*ROW_RELATIONS).in_bulk(ids)
    found = []
    for row in rows:
        source = sessions.get(row["evidence"]["session_id"]) if row["evidence"] else None
        blank = dict.fromkeys(("session_id", "source_id", "client", "model"))
        found.append(
            {
                **(session_row(source) if source else blank),
                **{name: value for name, value in row.items() if name not in _SAID_ELSEWHERE},
                "title": f"Memory: {row['kind']}",
                "owner": row["author"],
                "started_at": row["created_at"],
                "highlights": [row["text"]],
                "link": f"{settings.PUBLIC_URL}/memory/{row['id']}",
            }
        )
    return found


_SAID_ELSEWHERE = ("text", "kind", "author", "created_at", "evidence")
