from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.archive.access import access_session, note_read
from backend.archive.api.sessions import ErasesSession, ImportsSessions
from backend.archive.models import Session
from backend.archive.oversight import note_shown
from backend.archive.rows import Tokens, tokens_of
from backend.common.paging import PageQuery
from backend.common.rest import Input, documented
from backend.common.tokens import estimate_tokens
from backend.search.api import inputs, rows
from backend.search.files import FileUse, file_uses
from backend.search.models import Touch
from backend.search.progress import EmbeddingProgress, embedding_progress
from backend.search.sessions import search_sessions

SEARCH_MAX_ROWS = 50
FILES_SHOWN = 40
SUBAGENTS_SHOWN = 20


class ListQuery(inputs.Filtered, PageQuery):
    pass


class SearchQuery(ListQuery):
    query = inputs.Typed(inputs.PASTED_MAX_CHARS)
    limit = serializers.IntegerField(default=5, min_value=1, max_value=SEARCH_MAX_ROWS)


class Found(TypedDict):
    sessions: list[rows.FoundRow]
    notes: list[str]
    encrypted_not_searched: int
    next_cursor: str | None


def _found(view: MemberView, given: dict[str, Any]) -> Response:
    results = search_sessions(
        view.viewer,
        given.get("query", ""),
        inputs.filters_of(given),
        limit=given["limit"],
        cursor=given["cursor"],
    )
    if given["compact"]:
        found: list[Any] = rows.fitted_rows(results.hits, estimate_tokens(" ".join(results.notes)))
    else:
        found = [rows.found_row(hit) for hit in results.hits]
    found += results.memories
    body = Found(
        sessions=found,
        notes=results.notes,
        encrypted_not_searched=results.encrypted,
        next_cursor=results.next_cursor,
    )
    return rows.respond(body, (hit.session for hit in results.hits), given["compact"])


class SessionsView(ImportsSessions):
    @documented(returns=Found, query=ListQuery, operation_id="sessions_list")
    def get(self, request: Request) -> Response:
        """Sessions, the newest first."""
        return _found(self, ListQuery.check(request.query_params))


class SearchView(inputs.QuestionView):
    @documented(returns=Found, query=SearchQuery)
    def get(self, request: Request) -> Response:
        """Sessions by their words and meaning, the best first."""
        return _found(self, self.given(request, SearchQuery))

    @documented(returns=Found, body=SearchQuery)
    def post(self, request: Request) -> Response:
        """The same as GET, for a long query."""
        return self.get(request)


class EmbeddingsView(MemberView):
    @documented(returns=EmbeddingProgress)
    def get(self, request: Request) -> Response:
        """How many of the sessions that you can see can be found by meaning."""
        return Response(embedding_progress(self.viewer))


class DetailQuery(Input):
    compact = serializers.BooleanField(default=False)


class Counts(TypedDict):
    messages: int
    tool_calls: int
    entries: int
    subagents: int
    files: int
    redactions: int
    bad_records: int
    unknown_records: int


class Subagent(TypedDict):
    session_id: UUID
    title: str


class Detail(rows.FoundRow):
    branch: str
    last_activity_at: datetime
    ended: bool
    encrypted: bool
    parent_id: UUID | None
    forked_from: str | None  # A source id.
    counts: Counts
    usage: Tokens  # Its own; history that it copied counts for the session that it came from.
    usage_with_subagents: Tokens
    files: list[FileUse]  # The most changed; `counts` says how many there are.
    subagents: list[Subagent]


class SessionView(ErasesSession):
    @documented(returns=Detail, query=DetailQuery)
    def get(self, request: Request, session_id: str) -> Response:
        """A session's facts, counts, tokens and files, without its transcript."""
        compact = DetailQuery.check(request.query_params)["compact"]
        session = access_session(self.viewer, session_id)
        note_read(self.viewer, session, "session")
        response = Response(rows.row_of(session, compact) | _details(session))
        note_shown(response, [session])
        return response


def _details(session: Session) -> dict[str, Any]:
    whose = {"session": session} if session.is_subagent else {"session__root": session}
    files = file_uses(Touch.objects.filter(**whose)).get(session.root_id, [])
    subagents = Session.objects.filter(root=session).exclude(id=session.id).order_by("started_at")
    usage, subagent_count = tokens_of(session), subagents.count()
    return {
        "branch": session.branch,
        "last_activity_at": session.last_activity_at.replace(microsecond=0),
        "ended": session.ended,
        "encrypted": session.key_id is not None,
        "parent_id": session.root_id if session.is_subagent else None,
        "forked_from": session.forked_from or None,
        "counts": Counts(
            messages=session.message_count,
            tool_calls=session.tool_call_count,
            entries=session.entry_count,
            subagents=subagent_count,
            files=len(files),
            redactions=session.redaction_count,
            bad_records=session.bad_record_count,
            unknown_records=session.unknown_record_count,
        ),
        "usage": usage,
        "usage_with_subagents": tokens_of(session, with_subagents=True)
        if subagent_count
        else usage,
        "files": files[:FILES_SHOWN],
        "subagents": [
            Subagent(session_id=one.id, title=one.title) for one in subagents[:SUBAGENTS_SHOWN]
        ],
    }
