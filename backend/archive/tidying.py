"""Keeps the bucket tidy: collects orphaned objects, and packs a quiet session's small ones."""

import re
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Count, F, QuerySet
from django.utils import timezone

from backend.archive import blobs
from backend.archive.models import Blob, Segment, Session

# Far longer than any upload waits between its object and its row.
ORPHAN_AGE = timedelta(hours=6)
PACK_WHEN_QUIET_FOR = timedelta(days=1)
SMALL_BLOB_BYTES = 64 * 2**10
PACK_FROM_BLOBS = 8
PACK_MAX_BYTES = 4 * 2**20
# The bucket may hold other things, which are not ours to delete.
_OURS = re.compile(r"[0-9a-f-]{36}/[0-9a-f-]{36}/[0-9a-f]{32}")


def collect_orphans(age: timedelta = ORPHAN_AGE) -> int:
    before = timezone.now() - age
    old = (path for path, at in blobs.listing() if at <= before and _OURS.fullmatch(path))
    collected = 0
    while paths := set(islice(old, 1000)):
        paths -= set(Blob.objects.filter(path__in=paths).values_list("path", flat=True))
        blobs.delete(paths)
        collected += len(paths)
    return collected


def sweep_folder(session: Session) -> None:
    """Deletes at once the objects of a session that no row names."""
    named = Blob.objects.filter(session=session).values_list("path", flat=True)
    if strays := {path for path, _ in blobs.listing(blobs.folder_of(session))} - set(named):
        # One may belong to an upload in flight, which must now fail rather than name it.
        Session.objects.filter(id=session.id).update(epoch=F("epoch") + 1)
        blobs.delete(strays - set(named.all()))


def sessions_to_pack() -> QuerySet[Session]:
    quiet = timezone.now() - PACK_WHEN_QUIET_FOR
    return (
        Session.objects.filter(
            is_erased=False,
            uploaded_at__range=(quiet - timedelta(days=7), quiet),
            blob_set__stored_bytes__lt=SMALL_BLOB_BYTES,
        )
        .alias(small=Count("blob_set"))
        .filter(small__gte=PACK_FROM_BLOBS)
    )


def pack(session: Session) -> None:
    """The old objects become orphans, so a reader or a backup in flight still finds them."""
    small = Segment.objects.filter(session=session, blob__stored_bytes__lt=SMALL_BLOB_BYTES)
    moved, data = [], bytearray()
    for segment, content in blobs.read_segments(small.select_related("blob").order_by("id")):
        if len(data) >= PACK_MAX_BYTES:
            break
        segment.offset = len(data)
        data += content
        moved.append(segment)
    old_ids = {segment.blob_id for segment in moved}
    if len(old_ids) < 2:
        return
    packed = blobs.put(session, bytes(data))
    with transaction.atomic():
        if unchanged := session.lock():
            packed.save()
            for segment in moved:
                segment.blob = packed
            Segment.objects.bulk_update(moved, ["blob", "offset"], batch_size=500)
            Blob.objects.filter(id__in=old_ids, segments=None).delete()
    if not unchanged:
        blobs.delete([packed.path])
