from enum import IntEnum
from typing import Any, ClassVar

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from pgvector.django import HalfVectorField

from backend.accounts.models import Organization
from backend.archive.models import Derived, Message, Session
from backend.search import tokens
from backend.search.fields import LexemesField, tsvector

PATH_MAX_CHARS = 1000
NAME_MAX_CHARS = 255
# Keeps a tsvector well below Postgres's limit of 1 MiB.
DOCUMENT_MAX_CHARS = 50_000


class Document(models.Model):
    """Another app's row that `documents.rank` can find by its words."""

    lexemes = LexemesField(null=True)  # Null: it cannot be found, as when it is encrypted.

    UNSEARCHABLE: ClassVar[dict[str, object]] = {"lexemes": None}

    class Meta:
        abstract = True

    def set_words(self, text: str | None) -> None:
        """Call it before saving, with None if the text is encrypted."""
        self.lexemes = None if text is None else tsvector(tokens.lexemes(text[:DOCUMENT_MAX_CHARS]))


class EmbeddedDocument(Document):
    """One that can be found by its meaning too. A periodic task fills in the vector."""

    vector = HalfVectorField(null=True)
    vector_model = models.CharField(max_length=200, blank=True)

    UNSEARCHABLE = {"lexemes": None, "vector": None, "vector_model": ""}

    class Meta:
        abstract = True

    def search_text(self) -> str:
        raise NotImplementedError

    def set_words(self, text: str | None) -> None:
        super().set_words(text)
        self.vector, self.vector_model = None, ""


def _message(**options: Any) -> "models.ForeignKey[Any, Any]":
    # Checking the constraint would cost more than the insert; the index stage checks instead.
    return models.ForeignKey(
        Message, models.CASCADE, related_name="+", db_constraint=False, **options
    )


class Lineage(IntEnum):
    """Of passages with one digest, only the first is shown, unless they are UNRELATED."""

    UNRELATED = 0
    TRACEABLE = 1  # Its record has an id that a fork would repeat.
    COPIED = 2


class Passage(Derived):
    """A stretch of a message's searchable text, or a session's heading. It holds no text."""

    session = models.ForeignKey(
        Session, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    message = _message(null=True)
    digest = models.BigIntegerField()  # Of its text and its record's id.
    start = models.IntegerField()
    end = models.IntegerField()
    source = models.SmallIntegerField()
    lineage = models.SmallIntegerField()
    lexemes = LexemesField()

    class Meta:
        indexes = [
            GinIndex(fields=["lexemes"], name="passage_words", gin_pending_list_limit=2048),
            models.Index(fields=["session", "source"], name="passage_of_session"),
            models.Index(fields=["organization", "digest"], name="passage_by_digest"),
        ]


class TermStatistics(models.Model):
    """A cache: the share of an organization's passages that hold each of its common lexemes."""

    organization = models.OneToOneField(
        Organization, models.CASCADE, primary_key=True, related_name="+"
    )
    passages = models.BigIntegerField()  # About how many there were.
    shares = models.JSONField()


class Embedding(Derived):
    """A passage's meaning. It goes by digest, so that a reindex need not embed again."""

    digest = models.BigIntegerField()
    stretch = models.IntegerField()
    model = models.CharField(max_length=200)
    vector = HalfVectorField()


class Stretch(Derived):
    """The mean of the embeddings of some consecutive messages: few enough to compare them all."""

    number = models.IntegerField()
    model = models.CharField(max_length=200)
    vector = HalfVectorField()

    class Meta:
        indexes = [models.Index(fields=["organization", "model"], name="stretch_by_model")]


class Event(Derived):
    """Something that a tool did. Sums must leave out those whose message is `copied`."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+", db_index=False)
    message = _message()
    position = models.IntegerField()  # The message's.
    at = models.DateTimeField()

    class Meta:
        abstract = True


class Touch(Event):
    """A file that was read or changed. Encrypted sessions have these too."""

    path = models.CharField(max_length=PATH_MAX_CHARS)  # Relative, if it is in the repository.
    name = models.CharField(max_length=NAME_MAX_CHARS)  # Its last part, in lower case.
    how = models.CharField(max_length=6)  # read, edit, create or delete
    shell = models.BooleanField()
    start_line = models.IntegerField(null=True)
    end_line = models.IntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["session", "position"], name="touch_order"),
            models.Index(fields=["organization", "name"], name="touch_by_name"),
        ]


class Run(Event, Document):
    """A command that did more than look around. Its words are those of its errors."""

    steps = ArrayField(models.BigIntegerField())  # Hashes of its simple commands.
    failed = models.BooleanField()
    signature = models.BigIntegerField(null=True)  # Of its first error, if it failed and gave one.

    class Meta:
        indexes = [
            models.Index(fields=["session", "position"], name="run_order"),
            models.Index(
                fields=["organization", "signature"],
                name="run_by_signature",
                condition=models.Q(failed=True),
            ),
            GinIndex(
                fields=["lexemes"],
                name="run_errors",
                condition=models.Q(failed=True),
                fastupdate=False,
            ),
        ]
