from django.db import models

from backend.archive.models import Derived
from backend.archive.models.fields import SealedField


class Profile(Derived):
    """The metadata that decides whether a session can be replayed. It holds no content."""

    turns = models.IntegerField(default=0)
    tool_calls = models.IntegerField(default=0)
    # Counting stops once there are enough for a replay, which spares every import the rest.
    result_tokens = models.IntegerField(default=0)
    category = models.CharField(max_length=12, default="other")
    compression = models.CharField(max_length=6, blank=True)  # As it ran: on, shadow or neither.

    class Meta:
        constraints = [models.UniqueConstraint("session", name="one_replay_profile")]


class Replay(Derived):
    """One configuration's measurement. It is owed while `basis` is not the session's own."""

    mechanisms = models.CharField(max_length=100)
    basis = models.CharField(max_length=100, blank=True)
    sealed_measurement = SealedField()

    class Meta:
        constraints = [models.UniqueConstraint("session", "mechanisms", name="one_replay")]


class Cut(Derived):
    """A result that a hook shortened, and the message that holds its original."""

    marker = models.CharField(max_length=30, db_index=True)
    message_id = models.UUIDField()

    class Meta:
        constraints = [models.UniqueConstraint("session", "marker", name="one_cut")]
