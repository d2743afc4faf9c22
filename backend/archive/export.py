"""Everything of one member's, as a tar file that `backscroll import` sends to another server.

The originals go as uploads, exactly as docs/protocol.md describes them.
"""

import tarfile
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import zstandard
from django.http import StreamingHttpResponse

from backend.accounts import audit
from backend.accounts.models import Member
from backend.accounts.policy import PROTOCOL
from backend.archive import blobs, codec, holders
from backend.archive.models import Segment, Session
from backend.archive.upload_format import SEGMENTS_MAX
from backend.common import jsonio

EXPORT_VERSION = 1


def export_response(member: Member) -> StreamingHttpResponse:
    audit.record("member.exported", actor=member, subject=member)
    return StreamingHttpResponse(
        _tar(_files(member)),
        content_type="application/x-tar",
        headers={
            "Content-Disposition": 'attachment; filename="backscroll-export.tar"',
            "Cache-Control": "no-store",
        },
    )


def _tar(files: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    for name, content in files:
        info = tarfile.TarInfo(name)
        info.size, info.mode = len(content), 0o600
        yield info.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _files(member: Member) -> Iterator[tuple[str, bytes]]:
    yield "export.json", jsonio.dumps({"version": EXPORT_VERSION, "owner": member.user.email})
    sessions = Session.objects.visible_to(member, "mine").order_by("agent_id", "started_at")
    count = 0
    for session_id in sessions.values_list("id", flat=True):
        for session in sessions.filter(id=session_id):
            for number, body in enumerate(_uploads(session)):
                yield f"sessions/{session.id}/{number:06}.zst", body
            if rename := codec.unseal_text(session.sealed_rename):
                yield f"sessions/{session.id}/title.json", jsonio.dumps({"title": rename})
            count += 1
    for keeper in holders.KEEPERS.values():
        for number, item in enumerate(keeper.export(member)):
            yield f"stored/{keeper.name}/{number:06}.json", jsonio.dumps(item)
    yield "end.json", jsonio.dumps({"sessions": count})  # A file without this was cut short.


def _uploads(session: Session) -> Iterator[bytes]:
    segments = Segment.objects.filter(session=session).exclude(stream__name="labels")
    read = blobs.read_segments(segments.select_related("blob", "stream").order_by("id"))
    for (_, device), group in groupby(read, lambda pair: (pair[0].blob_id, pair[0].stream.device)):
        pairs = list(group)
        for start in range(0, len(pairs), SEGMENTS_MAX):
            yield _upload(session, device, pairs[start : start + SEGMENTS_MAX])


def _upload(session: Session, device: str, pairs: list[tuple[Segment, bytes]]) -> bytes:
    header: dict[str, Any] = {
        "protocol": PROTOCOL,
        "client": session.client,
        "source_id": session.source_id,
        "agent_id": session.agent_id,
        "device": device,
        "encrypt": session.key_id is not None,
        "labels": session.labels,
        "segments": [
            {
                "stream": segment.stream.name,
                "generation": segment.stream.generation,
                "framing": segment.stream.framing,
                "start": segment.start,
                "end": segment.end,
                "size": segment.size,
                "lost": segment.lost,
            }
            for segment, _ in pairs
        ],
    }
    contents = (content for _, content in pairs)
    return zstandard.compress(b"".join((jsonio.dumps(header), b"\n", *contents)))
