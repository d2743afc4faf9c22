from functools import cached_property
from uuid import UUID

from django.db import models
from msgspec.structs import replace

from backend.accounts.models import Member
from backend.archive import codec
from backend.archive.models.fields import SealedField
from backend.archive.models.sessions import Derived, Session
from backend.common import jsonio
from backend.transcripts.model import Entry
from backend.transcripts.recall import holds_fence

PUBLIC_ID_PREFIX, PUBLIC_ID_DIGITS = "msg_", 20
RECALLED_PLACEHOLDER = "[Recalled from Backscroll; shown only to this session's owner.]"
# Of a Reply: all that the model was sent.
CONTEXT_TOKENS = (
    models.F("input_tokens") + models.F("cache_read_tokens") + models.F("cache_write_tokens")
)


def public_message_id(message_id: UUID) -> str:
    return PUBLIC_ID_PREFIX + message_id.hex[:PUBLIC_ID_DIGITS]


class Parsed(Derived):
    """What a parser made. Its id comes from its session and key, so a rebuild keeps it."""

    id = models.UUIDField(primary_key=True)
    session = models.ForeignKey(
        Session, models.CASCADE, related_name="%(class)s_set", db_index=False
    )
    run = models.IntegerField()
    at = models.DateTimeField(null=True)
    copied = models.BooleanField()  # Another session of the owner's holds the original.
    fingerprint = models.BigIntegerField(null=True)

    class Meta:
        abstract = True


class Message(Parsed):
    """One entry of a session. The columns say nothing of its content."""

    position = models.IntegerField()  # Rising; there may be holes.
    revision = models.IntegerField()  # The session's, when this last changed.
    kind = models.CharField(max_length=12)
    action = models.CharField(max_length=10, blank=True)
    failed = models.BooleanField()
    recalled = models.BooleanField()
    size = models.IntegerField()  # Bytes of the opened body.
    body = SealedField()

    class Meta:
        indexes = [
            models.Index(fields=["session", "position"], name="message_order"),
            models.Index(fields=["session", "revision"], name="message_changes"),
            models.Index(
                fields=["fingerprint"],
                name="message_copies",
                condition=models.Q(fingerprint__isnull=False),
            ),
        ]

    @property
    def public_id(self) -> str:
        return public_message_id(self.id)

    @cached_property
    def entry(self) -> Entry:
        """For workers. Whatever reaches a reader goes through `shown_to`."""
        entry = jsonio.load_as(codec.unseal(self.body), Entry)
        entry.copied = self.copied
        return entry

    def shown_to(self, viewer: Member | None, session: Session) -> Entry:
        """Recalled text may be another session's, which sharing this one must not reveal."""
        if viewer is not None and viewer.id == session.owner_id:
            return self.entry
        if self.recalled:
            # The target of a call is its command, which may quote the text.
            tool = self.entry.tool and replace(self.entry.tool, target="")
            bare = replace(self.entry, tool=tool, seen=None, arguments=None, files=[], extra={})
            return replace(bare, text=RECALLED_PLACEHOLDER)
        # A client may repeat a whole prompt, with what was injected into it, in a field of its own.
        if holds_fence(str(self.entry.extra)):
            kept = {k: v for k, v in self.entry.extra.items() if not holds_fence(str(v))}
            return replace(self.entry, extra=kept)
        return self.entry


class Reply(Parsed):
    """The tokens of one reply of the model. Sums must leave out the copied."""

    message_id = models.UUIDField(null=True)
    model = models.CharField(max_length=200, blank=True)
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cache_read_tokens = models.BigIntegerField()
    cache_write_tokens = models.BigIntegerField()
    cache_write_hour_tokens = models.BigIntegerField()
    total = models.BooleanField()  # A client's sum over many replies.

    class Meta:
        indexes = [
            models.Index(fields=["session", "at"], name="reply_order"),
            models.Index(fields=["organization", "at"], name="reply_by_time"),
            models.Index(
                fields=["fingerprint"],
                name="reply_copies",
                condition=models.Q(fingerprint__isnull=False),
            ),
        ]
