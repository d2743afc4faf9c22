from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from django.db.models import Count
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope
from backend.accounts.policy import laptop_policy
from backend.archive import work
from backend.archive.ingest import ingest
from backend.archive.models import Stream
from backend.archive.upload_format import UPLOAD_MAX_BYTES, read_upload
from backend.common.paging import PageQuery, page_of
from backend.common.rest import declared_length, documented

CURSORS_PAGE_ROWS = 2000


class StreamCursor(TypedDict):
    stream: str
    generation: str
    cursor: int


class UploadAnswer(TypedDict):
    session_id: UUID
    revision: int
    streams: list[StreamCursor]
    policy: dict[str, Any]
    restored_at: datetime | None


class UploadsView(MemberView):
    scopes = (KeyScope.CAPTURE,)

    @documented(
        returns=UploadAnswer, body={"application/zstd": {"type": "string", "format": "binary"}}
    )
    def post(self, request: Request) -> Response:
        """Appends an assistant's own records to a session. See docs/protocol.md."""
        length = declared_length(request, UPLOAD_MAX_BYTES, "upload_too_large")
        receipt = ingest(self.viewer, read_upload(request.read(length)))
        return Response(
            UploadAnswer(
                session_id=receipt.session.id,
                revision=receipt.session.revision,
                streams=[
                    StreamCursor(stream=stream, generation=generation, cursor=cursor)
                    for (stream, generation), cursor in receipt.cursors.items()
                ],
                policy=laptop_policy(self.viewer.organization),
                restored_at=self.viewer.organization.restored_at,
            )
        )


class CursorsQuery(PageQuery):
    device = serializers.CharField(max_length=100)
    limit = serializers.IntegerField(
        default=CURSORS_PAGE_ROWS, min_value=1, max_value=CURSORS_PAGE_ROWS
    )


class HeldStream(StreamCursor):
    client: str
    source_id: str
    agent_id: str


class Cursors(TypedDict):
    streams: list[HeldStream]
    next_cursor: str | None


class CursorsView(MemberView):
    scopes = (KeyScope.CAPTURE,)

    @documented(returns=Cursors, query=CursorsQuery)
    def get(self, request: Request) -> Response:
        """How much of each of one device's streams the server holds."""
        query = CursorsQuery.check(request.query_params)
        streams = Stream.objects.filter(session__owner=self.viewer, device=query.pop("device"))
        page = page_of(streams.exclude(name="labels").select_related("session"), "id", **query)
        held = [
            HeldStream(
                client=stream.session.client,
                source_id=stream.session.source_id,
                agent_id=stream.session.agent_id,
                stream=stream.name,
                generation=stream.generation,
                cursor=stream.cursor,
            )
            for stream in page.rows
        ]
        return Response(Cursors(streams=held, next_cursor=page.next_cursor))


class Progress(TypedDict):
    owed: dict[str, int]
    failing: dict[str, int]
    searchable: bool
    done: bool


class ProgressView(MemberView):
    scopes = ()

    @documented(returns=Progress)
    def get(self, request: Request) -> Response:
        """How many of the caller's sessions each stage has yet to process."""
        owed: dict[str, int] = {}
        failing: dict[str, int] = {}
        searchable = True
        mine = work.pending().filter(session__owner=self.viewer)
        for row in mine.values("stage", "queue", "error").annotate(sessions=Count("id")):
            counts = failing if row["error"] else owed
            counts[row["stage"]] = counts.get(row["stage"], 0) + row["sessions"]
            searchable &= row["queue"] != "pipeline"
        done = not owed and not failing
        return Response(Progress(owed=owed, failing=failing, searchable=searchable, done=done))
