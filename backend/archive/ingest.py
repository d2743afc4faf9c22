"""Stores an upload: redacts it again, writes S3, then Postgres, and only then acknowledges."""

from dataclasses import dataclass
from functools import lru_cache

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from backend.accounts.models import Member, Organization
from backend.archive import blobs, codec, work
from backend.archive.encryption import encrypt
from backend.archive.models import Blob, Segment, Session, Stream
from backend.archive.parse import PARSE
from backend.archive.projects import identify
from backend.archive.quota import check_quota
from backend.archive.sessions import open_session
from backend.archive.upload_format import Header, SegmentHeader, Upload, count_records
from backend.common import jsonio
from backend.common.errors import TooLarge, Unavailable
from hooks_installer.redaction import Redactor, TooManySecrets

# Each costs time and memory in the web process. Laptops have already replaced those they know.
SECRETS_MAX = 200_000

Streams = dict[tuple[str, str], Stream]


@dataclass(frozen=True)
class Receipt:
    session: Session
    cursors: dict[tuple[str, str], int]  # By stream and generation.


@dataclass(frozen=True)
class _Piece:
    header: SegmentHeader
    content: bytes


@lru_cache(maxsize=256)
def _redactor(patterns: tuple[str, ...]) -> Redactor:
    return Redactor(patterns)


def redactor_for(organization: Organization) -> Redactor:
    return _redactor(tuple(organization.redaction_patterns))


def ingest(owner: Member, upload: Upload) -> Receipt:
    header, redactor = upload.header, redactor_for(owner.organization)
    labels = jsonio.loads(redactor.records(jsonio.dumps(header.labels))[0])
    check_quota(owner.organization, sum(map(len, upload.contents)))
    session = open_session(
        owner, header.client, header.source_id, header.agent_id, identify(labels)
    )
    if header.encrypt and session.key_id is None:
        with transaction.atomic():
            encrypt(session.root)
        session.refresh_from_db()
    streams = _streams(session, header)
    cursors = {name: stream.cursor for name, stream in streams.items()}
    pieces, redactions = [], 0
    for segment, content in zip(header.segments, upload.contents, strict=True):
        if segment.start == cursors.get(_name(segment), 0):
            cursors[_name(segment)] = segment.end
            content, count = _redact(redactor, content, SECRETS_MAX - redactions)
            pieces.append(_Piece(segment, content))
            redactions += count
    labels = session.labels | labels
    if labels != session.labels:
        line, start = jsonio.dumps(labels) + b"\n", cursors.get(("labels", "1"), 0)
        pieces.append(_Piece(SegmentHeader("labels", "1", start, start + len(line), 0), line))

    if pieces:
        blob = blobs.put(session, b"".join(piece.content for piece in pieces))
        with transaction.atomic():
            if unchanged := session.lock():
                streams = _streams(session, header)
                added = _append(session, header, streams, blob, pieces)
            if unchanged and added is not None:
                Session.objects.filter(id=session.id).update(
                    sealed_labels=codec.seal(jsonio.dumps(labels), session.key_id),
                    uploaded_at=timezone.now(),
                    original_bytes=F("original_bytes") + added,
                    redaction_count=F("redaction_count") + header.redactions + redactions,
                )
                work.owe(session, PARSE, live=header.live)
        if blob.pk is None:
            blobs.delete([blob.path])
        if not unchanged:
            raise Unavailable("The session was being rewritten. Send the upload again.")
    names = map(_name, header.segments)
    return Receipt(session, {n: streams[n].cursor if n in streams else 0 for n in names})


def _redact(redactor: Redactor, content: bytes, max_secrets: int) -> tuple[bytes, int]:
    try:
        return redactor.records(content, max_secrets)
    except TooManySecrets:
        raise TooLarge(
            f"The upload holds more than {SECRETS_MAX:,} matches of the redaction rules.",
            code="upload_too_large",
        ) from None


def _name(segment: SegmentHeader) -> tuple[str, str]:
    return segment.stream, segment.generation


def _streams(session: Session, header: Header) -> Streams:
    found = Stream.objects.filter(
        session=session,
        device=header.device,
        name__in={"labels", *(segment.stream for segment in header.segments)},
        generation__in={"1", *(segment.generation for segment in header.segments)},
    )
    return {(stream.name, stream.generation): stream for stream in found}


def _append(
    session: Session, header: Header, streams: Streams, blob: Blob, pieces: list[_Piece]
) -> int | None:
    """The bytes added; None if a rival upload has added all of them meanwhile."""
    owned = {"organization_id": session.organization_id, "session": session}
    segments, offset = [], 0
    for piece in pieces:
        segment, content = piece.header, piece.content
        stream = streams.get(_name(segment)) or Stream(
            **owned,
            device=header.device,
            name=segment.stream,
            generation=segment.generation,
            framing=segment.framing,
        )
        if segment.start == stream.cursor:
            first_number = stream.record_count
            stream.cursor = segment.end
            stream.record_count += count_records(stream.framing, content)
            stream.save(update_fields=["cursor", "record_count"] if stream.pk else None)
            streams[_name(segment)] = stream
            segments.append(
                Segment(
                    **owned,
                    stream=stream,
                    start=segment.start,
                    end=segment.end,
                    first_number=first_number,
                    blob=blob,
                    offset=offset,
                    size=len(content),
                    lost=segment.lost,
                )
            )
        offset += len(content)
    if not segments:
        return None
    blob.save()
    Segment.objects.bulk_create(segments)
    return sum(segment.size for segment in segments)
