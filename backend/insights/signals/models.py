from django.db import models
from django.utils import timezone

from backend.accounts.models import Member, Organization
from backend.archive.models import Derived, Session
from backend.archive.models.fields import SealedField


class Observation(Derived):
    """A session's digest. An encrypted session has none."""

    sealed_digest = SealedField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("session", name="one_observation")]
        indexes = [models.Index(fields=["organization", "at"], name="observation_by_time")]


class State(models.TextChoices):
    OPEN = "open"
    ACTED = "acted_on"
    DISMISSED = "dismissed"
    RESOLVED = "resolved"


class Signal(models.Model):
    """A finding's state. It holds no wording: that is made for each viewer, from what they see."""

    id = models.CharField(primary_key=True, max_length=24)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    pattern = models.CharField(max_length=40)
    scope = models.CharField(max_length=12)
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    changed_at = models.DateTimeField(default=timezone.now)
    tokens = models.BigIntegerField(default=0)  # Only to choose which to word for a viewer.
    sessions = models.ManyToManyField(Session, related_name="+")  # Its evidence and baseline.


class Scan(models.Model):
    organization = models.OneToOneField(
        Organization, models.CASCADE, primary_key=True, related_name="+"
    )
    began_at = models.DateTimeField()
    not_before = models.DateTimeField()
