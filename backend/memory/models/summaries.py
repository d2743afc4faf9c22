from functools import cached_property

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from msgspec import Struct

from backend.accounts.models import Organization
from backend.archive import codec
from backend.archive.models import Derived, Message, Session
from backend.archive.models.fields import SealedField
from backend.common import jsonio
from backend.common.tokens import estimate_tokens
from backend.memory.extractive.notes import Note
from backend.memory.extractive.summary import without_frame
from backend.search.models import Document as Searchable

ID_PREFIX = "sum_"
EXTRACTIVE = "extractive"


class Basis(Struct):
    """What a summary was made from."""

    digest: str  # Of its sources' text. A model's summary is kept for as long as this holds.
    headline: str
    notes: list[Note] = []  # Only in a leaf.


class SummaryManager(models.Manager["Summary"]):
    def get_queryset(self) -> models.QuerySet["Summary"]:
        return super().get_queryset().defer("lexemes")


class Summary(Derived, Searchable):
    """Covers a range of positions. Its children are those one level down in that range."""

    id = models.CharField(primary_key=True, max_length=20)
    depth = models.SmallIntegerField()
    first_position = models.IntegerField()
    last_position = models.IntegerField()
    # A rebuild may move positions; by these it finds the same ranges again.
    first_message_id = models.UUIDField()
    last_message_id = models.UUIDField()
    message_count = models.IntegerField()
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    source_tokens = models.BigIntegerField()  # Of all the messages under it.
    max_tokens = models.IntegerField()
    tokens = models.IntegerField()
    made_by = models.CharField(max_length=250)
    sealed_text = SealedField()
    sealed_basis = SealedField()

    model_tries_left = models.SmallIntegerField()
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)

    objects = SummaryManager()

    class Meta:
        indexes = [
            models.Index(fields=["session", "depth", "first_position"], name="dag_order"),
            GinIndex(fields=["lexemes"], name="summary_words"),
        ]

    @property
    def kind(self) -> str:
        return "condensed" if self.depth else "leaf"

    @property
    def text(self) -> str:
        return codec.unseal_text(self.sealed_text)

    def write(self, text: str, made_by: str) -> None:
        self.sealed_text = codec.seal_text(text, self.session.key_id)
        self.tokens, self.made_by = estimate_tokens(text), made_by
        self.set_words(None if self.session.key_id else without_frame(text))

    @cached_property
    def basis(self) -> Basis:
        return jsonio.load_as(codec.unseal(self.sealed_basis), Basis)

    def messages(self) -> models.QuerySet[Message]:
        positions = (self.first_position, self.last_position)
        return Message.objects.filter(session=self.session_id, position__range=positions)

    def below(self) -> models.QuerySet["Summary"]:
        return Summary.objects.filter(
            session=self.session_id,
            depth__lt=self.depth,
            first_position__range=(self.first_position, self.last_position),
        ).order_by("first_position")

    def above(self) -> models.QuerySet["Summary"]:
        return Summary.objects.filter(
            session=self.session_id,
            depth__gt=self.depth,
            first_position__lte=self.first_position,
            last_position__gte=self.last_position,
        ).order_by("depth")


class Dag(Derived):
    """How far a session has been folded. Written only under the session's lock."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="dag")
    folded_through = models.IntegerField(default=-1)
    folded_count = models.IntegerField(default=0)
    # The session's, when the leaves were last known to match their messages.
    revision = models.IntegerField(default=0)
    epoch = models.IntegerField(default=0)
    compactions_seen = models.IntegerField(default=0)
    was_crowded = models.BooleanField(default=False)
    model_output_tokens = models.BigIntegerField(default=0)


class Document(Derived):
    """What `summarize_session` last made, without its header and diffs."""

    stamp = models.BigIntegerField()
    made_at = models.DateTimeField()
    made_by = models.CharField(max_length=250)
    sealed_parts = SealedField()

    class Meta:
        constraints = [models.UniqueConstraint("session", name="one_document")]


class SummarizerChoice(models.Model):
    """An organization's overrides. What is blank or null follows the server."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="+")
    provider = models.CharField(max_length=20, blank=True)
    model = models.CharField(max_length=200, blank=True)
    automatic = models.BooleanField(null=True)
    max_output_tokens = models.IntegerField(null=True)
