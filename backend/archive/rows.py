"""How a session is named in results."""

from datetime import datetime
from typing import TypedDict, cast
from uuid import UUID

from django.conf import settings
from django.db.models import Sum

from backend.archive.models import Reply, Session

# Pass these to `select_related` before making rows.
ROW_RELATIONS = ("project", "owner__user")


class SessionRow(TypedDict):
    session_id: UUID
    source_id: str
    title: str
    project_name: str | None
    client: str
    model: str
    owner: str
    started_at: datetime
    link: str


class Tokens(TypedDict):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


def session_link(session_id: UUID) -> str:
    return f"{settings.PUBLIC_URL}/sessions/{session_id}"


def message_link(public_id: str) -> str:
    return f"{settings.PUBLIC_URL}/messages/{public_id}"


def session_row(session: Session) -> SessionRow:
    return SessionRow(
        session_id=session.id,
        source_id=session.source_id,
        title=session.title,
        project_name=session.project.name if session.project else None,
        client=session.client,
        model=session.model,
        owner=session.owner.user.email,
        started_at=session.started_at.replace(microsecond=0),
        link=session_link(session.id),
    )


def tokens_of(session: Session, *, with_subagents: bool = False) -> Tokens:
    """Copied history is left to the session that it came from."""
    whose = {"session__root": session} if with_subagents else {"session": session}
    sums = {name: Sum(name, default=0) for name in Tokens.__annotations__}
    return cast(Tokens, Reply.objects.filter(**whose, copied=False).aggregate(**sums))
