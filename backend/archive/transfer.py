"""Prepares a download of a whole session. Nothing is kept: the file has no name, and no copy."""

import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO, TypedDict
from uuid import UUID

from django.conf import settings
from django.http import StreamingHttpResponse

from backend.accounts import audit
from backend.accounts.models import Member
from backend.archive.access import access_session, note_read
from backend.archive.artifact import SCHEMA_VERSION, Artifact, Gap
from backend.archive.models import Session
from backend.archive.parse import catch_up
from backend.common import jsonio
from backend.common.database import snapshot

MANIFEST_HEADER = "Backscroll-Manifest"
CHUNK_BYTES = 2**18
# The manifest is a header, and proxies limit those; the artifact lists every gap.
MANIFEST_GAPS = 6
BYTES_A_TOKEN = 3.5


class Manifest(TypedDict):
    session_id: UUID
    schema_version: int
    byte_size: int
    sha256: str
    token_estimate: int
    captured_through: datetime
    gaps: list[Gap]


@dataclass(frozen=True)
class Download:
    manifest: Manifest
    head: bytes
    body: IO[bytes]

    def __iter__(self) -> Iterator[bytes]:
        return _chunks(self.head, self.body)

    def close(self) -> None:
        self.body.close()

    def response(self) -> StreamingHttpResponse:
        manifest = self.manifest
        return StreamingHttpResponse(
            self,
            content_type="application/json",
            headers={
                MANIFEST_HEADER: jsonio.ascii_dumps(manifest),
                "Content-Length": str(manifest["byte_size"]),
                "Content-Disposition": f'attachment; filename="{manifest["session_id"]}.json"',
                "Cache-Control": "no-store",
            },
        )


def transfer_session(viewer: Member, reference: str, max_bytes: int | None = None) -> Download:
    session = access_session(viewer, reference)
    catch_up(Session.objects.filter(root=session.root_id))
    limit = settings.SESSION_TRANSFER_MAX_BYTES
    body = tempfile.TemporaryFile()  # noqa: SIM115 - The response closes it.
    try:
        with snapshot():  # The session may be growing.
            session = access_session(viewer, session.id)
            artifact = Artifact(viewer, session, min(limit, max_bytes or limit))
            artifact.write_body(body)
        head = artifact.head()
        for read in (session, *(ancestor for ancestor, _ in artifact.ancestors)):
            note_read(viewer, read, "transfer")
        audit.record("session.transferred", actor=viewer, subject=session)
    except BaseException:
        body.close()
        raise
    digest, size = hashlib.sha256(), 0
    for chunk in _chunks(head, body):
        digest.update(chunk)
        size += len(chunk)
    manifest = Manifest(
        session_id=session.id,
        schema_version=SCHEMA_VERSION,
        byte_size=size,
        sha256=digest.hexdigest(),
        token_estimate=round(size / BYTES_A_TOKEN),
        captured_through=artifact.captured_through,
        gaps=artifact.gaps[-MANIFEST_GAPS:],
    )
    return Download(manifest, head, body)


def _chunks(head: bytes, body: IO[bytes]) -> Iterator[bytes]:
    yield head
    body.seek(0)
    while chunk := body.read(CHUNK_BYTES):
        yield chunk
