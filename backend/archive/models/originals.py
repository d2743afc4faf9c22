from django.db import models

from backend.archive.models.fields import SealedField
from backend.archive.models.sessions import Derived


class Blob(Derived):
    """One sealed object in S3, which holds segments of one session."""

    path = models.CharField(max_length=200, unique=True)
    key_id = models.UUIDField(null=True)
    stored_bytes = models.BigIntegerField()


class Stream(Derived):
    device = models.CharField(max_length=100)
    name = models.CharField(max_length=300)
    generation = models.CharField(max_length=100)
    framing = models.CharField(max_length=10)
    cursor = models.BigIntegerField(default=0)  # In bytes of the source.
    record_count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint("session", "device", "name", "generation", name="one_stream")
        ]


class Segment(Derived):
    """Whole records. Within a session, ids rise in the order of arrival."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="segments")
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    first_number = models.BigIntegerField()
    blob = models.ForeignKey(Blob, models.CASCADE, related_name="segments")
    offset = models.BigIntegerField()
    size = models.BigIntegerField()
    lost = models.CharField(max_length=300, blank=True)

    class Meta:
        indexes = [models.Index(fields=["session", "id"], name="segment_order")]


class ParserState(Derived):
    sealed_state = SealedField()
    last_segment_id = models.BigIntegerField(default=0)
    next_position = models.IntegerField(default=0)
    # Rises with each parse from the start; what an older run made is dropped when this one ends.
    run = models.IntegerField(default=0)
    is_rebuilding = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("session", name="one_parser_state")]
