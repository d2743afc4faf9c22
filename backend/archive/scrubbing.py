"""Removes a value from stored history. The value is never stored, so this runs in the request."""

import time
from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from django.db import transaction
from django.db.models import F, Max, QuerySet

from backend.accounts import audit
from backend.accounts.models import AuditEvent, Member
from backend.archive import blobs, codec, holders, work
from backend.archive.models import Blob, Message, Segment, Session
from backend.archive.parse import PARSE
from backend.archive.tidying import sweep_folder
from backend.common.errors import Problem, Unavailable
from hooks_installer.redaction import Redactor

# Anything shorter would also match ordinary words, and a scrub cannot be undone.
VALUE_MIN_CHARS, VALUE_MAX_CHARS = 8, 16_384
SECONDS_A_REQUEST = 20
READ_EVENTS = (
    "session.read",
    "session.read_privately",
    "session.transferred",
    "session.link_viewed",
)


class Reader(TypedDict):
    who: str
    last_read_at: datetime


class Scrubbed(TypedDict):
    sessions: int
    replacements: int
    readers: list[Reader]
    next_cursor: UUID | None


def scrub(value: str, *, actor: Member, cursor: UUID | None = None) -> Scrubbed:
    """From the actor's history; an admin's reaches the organization. Repeat with `next_cursor`."""
    if not VALUE_MIN_CHARS <= len(value) <= VALUE_MAX_CHARS:
        raise Problem(f"The value must be {VALUE_MIN_CHARS} to {VALUE_MAX_CHARS:,} characters.")
    redactor = Redactor(values=[value], builtin=False)
    members = Member.objects.filter(organization=actor.organization_id)
    members = members if actor.is_admin else members.filter(id=actor.id)
    sessions = Session.objects.filter(owner__in=members, is_erased=False).order_by("id")
    replacements = 0
    if cursor is None:
        replacements = sum(keeper.scrub(members, redactor) for keeper in holders.KEEPERS.values())
    deadline, changed, next_cursor = time.monotonic() + SECONDS_A_REQUEST, [], None
    for session_id in sessions.filter(id__gt=cursor or UUID(int=0)).values_list("id", flat=True):
        for session in sessions.filter(id=session_id):
            if count := _scrub_session(session, redactor):
                audit.record("session.scrubbed", actor=actor, subject=session, replacements=count)
                changed.append(session)
                replacements += count
        if time.monotonic() > deadline:
            next_cursor = session_id
            break
    return Scrubbed(
        sessions=len(changed),
        replacements=replacements,
        readers=_readers(changed),
        next_cursor=next_cursor,
    )


def _scrub_session(session: Session, redactor: Redactor) -> int:
    stored = Blob.objects.filter(session=session)
    read = {blob.id: _rewrite(session, blob, redactor) for blob in stored.all()}
    with transaction.atomic():
        # Packing moves segments to another blob without raising the epoch.
        if not session.lock() or read.keys() - set(stored.values_list("id", flat=True)):
            raise Unavailable("A session was being rewritten. Run the scrub again.")
        arrived = [_rewrite(session, blob, redactor) for blob in stored.exclude(id__in=read)]
        rewritten = [rewrite for rewrite in (*read.values(), *arrived) if rewrite]
        count = sum(rewrite[2] for rewrite in rewritten)
        # What a person or a model wrote about the session may hold it too.
        in_rows = _scrub_rows(session, redactor, with_messages=bool(count))
        if count or in_rows:
            for blob, segments, _ in rewritten:
                blob.save()
                Segment.objects.bulk_update(segments, ["offset", "size"], batch_size=500)
            Session.objects.filter(id=session.id).update(
                epoch=F("epoch") + 1,
                redaction_count=F("redaction_count") + count,
                branch=redactor.text(session.branch)[0][:300],
            )
            holders.purge(session, "scrubbed")
            work.restart(session, PARSE, *work.followers(), live=True)
    # Also after a scrub that was cut short, whose old objects hold the value still.
    if count or in_rows or session.epoch:
        sweep_folder(session)
    return count or in_rows


def _rewrite(
    session: Session, blob: Blob, redactor: Redactor
) -> tuple[Blob, list[Segment], int] | None:
    data, clean, count = blobs.get(blob), bytearray(), 0
    segments = list(blob.segments.order_by("offset"))
    for segment in segments:
        content, found = redactor.records(data[segment.offset : segment.offset + segment.size])
        segment.offset, segment.size = len(clean), len(content)
        clean += content
        count += found
    # The bytes of a segment that lost a race are in no segment, and are dropped here.
    if not count and not (len(clean) != len(data) and redactor.records(data)[1]):
        return None
    new = blobs.put(session, bytes(clean))
    new.id = blob.id
    return new, segments, count or 1


def _scrub_rows(session: Session, redactor: Redactor, *, with_messages: bool) -> int:
    count = 0
    for rows, columns in holders.sealed_columns(session):
        if rows.model is Message and not with_messages:
            continue
        ids = list(rows.values_list("pk", flat=True))
        for start in range(0, len(ids), 200):
            batch: QuerySet[Any] = rows.filter(pk__in=ids[start : start + 200])
            for pk, *values in batch.values_list("pk", *columns):
                for column, sealed in zip(columns, values, strict=True):
                    content, found = redactor.records(codec.unseal(sealed))
                    if found:
                        rows.filter(pk=pk).update(**{column: codec.seal(content, session.key_id)})
                        count += found
    return count


def _readers(sessions: list[Session]) -> list[Reader]:
    ids = {str(one) for session in sessions for one in (session.id, session.root_id)}
    reads = AuditEvent.objects.filter(subject_id__in=ids, event__in=READ_EVENTS)
    return [
        Reader(who=email or "someone with an outside link", last_read_at=at)
        for email, at in reads.values_list("actor__user__email").annotate(last=Max("at"))
    ]
