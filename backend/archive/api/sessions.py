from typing import Any, TypedDict
from uuid import UUID

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope
from backend.archive.access import access_session, note_read
from backend.archive.erasure import erase_session
from backend.archive.importing import import_session
from backend.archive.messages import BATCH_BYTES
from backend.archive.models import Message
from backend.archive.rows import SessionRow, session_link, session_row
from backend.archive.sessions import TITLE_MAX_CHARS, rename_session
from backend.archive.transfer import transfer_session
from backend.archive.upload_format import UPLOAD_MAX_BYTES
from backend.common.paging import PageQuery, encode_cursor, page_of
from backend.common.rest import Input, declared_length, documented, json_body


class TransferQuery(Input):
    max_bytes = serializers.IntegerField(default=None, min_value=1)


class TransferView(MemberView):
    @documented(returns=dict[str, Any], query=TransferQuery)
    def get(self, request: Request, session_id: str) -> HttpResponseBase:
        """The whole session. Check it against the `Backscroll-Manifest` header."""
        query = TransferQuery.check(request.query_params)
        return transfer_session(self.viewer, session_id, **query).response()


class Identity(TypedDict):
    session_id: UUID
    client: str
    source_id: str
    is_mine: bool


class IdentityView(MemberView):
    @documented(returns=Identity)
    def get(self, request: Request, session_id: str) -> Response:
        """Which session an id or a prefix names."""
        session = access_session(self.viewer, session_id)
        return Response(
            Identity(
                session_id=session.id,
                client=session.client,
                source_id=session.source_id,
                is_mine=session.owner_id == self.viewer.id,
            )
        )


class NumberedEntry(TypedDict):
    id: str
    entry: dict[str, Any]


class Messages(TypedDict):
    messages: list[NumberedEntry]
    next_cursor: str | None


class MessagesView(MemberView):
    @documented(returns=Messages, query=PageQuery)
    def get(self, request: Request, session_id: str) -> Response:
        """A session's entries in order, as docs/transfer.md describes them."""
        session = access_session(self.viewer, session_id)
        messages = Message.objects.filter(session=session)
        page = page_of(
            messages.only("position", "size"), "position", **PageQuery.check(request.query_params)
        )
        ids, size, next_cursor = [], 0, page.next_cursor
        for message in page.rows:
            if size >= BATCH_BYTES:
                next_cursor = encode_cursor([message.position - 1])
                break
            ids.append(message.id)
            size += message.size
        note_read(self.viewer, session, "messages")
        shown = [
            {"id": message.public_id, "entry": message.shown_to(self.viewer, session)}
            for message in messages.filter(id__in=ids).order_by("position")
        ]
        return Response({"messages": shown, "next_cursor": next_cursor})


class Rename(Input):
    title = serializers.CharField(allow_blank=True, max_length=TITLE_MAX_CHARS)


class TitleView(MemberView):
    @documented(returns=SessionRow, body=Rename)
    def put(self, request: Request, session_id: str) -> Response:
        """Renames a session. An empty title brings back its own."""
        session = access_session(self.viewer, session_id)
        rename_session(session, Rename.check(request.data)["title"], actor=self.viewer)
        return Response(session_row(session))


class Imported(TypedDict):
    session_id: UUID
    link: str
    created: bool


class ImportsSessions(MemberView):
    """POST of the list of sessions, whose GET belongs to search."""

    def scopes_needed(self) -> tuple[KeyScope, ...]:
        return (KeyScope.CAPTURE,) if self.request.method == "POST" else super().scopes_needed()

    @documented(returns=Imported, body={"application/json": {"type": "object"}})
    def post(self, request: Request) -> Response:
        """Stores another tool's session; a repeat is harmless. See docs/data.md."""
        length = declared_length(request, UPLOAD_MAX_BYTES)
        session, created = import_session(self.viewer, json_body(request.read(length)))
        return Response(
            Imported(session_id=session.id, link=session_link(session.id), created=created)
        )


class ErasesSession(MemberView):
    """DELETE of one session, whose GET belongs to search."""

    @documented(status=204)
    def delete(self, request: Request, session_id: str) -> Response:
        """Erases a session for good. Later uploads of it are refused."""
        erase_session(access_session(self.viewer, session_id), actor=self.viewer)
        return Response(status=204)
