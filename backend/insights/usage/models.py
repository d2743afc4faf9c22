from django.db import models

from backend.accounts.models import Organization
from backend.archive.models import Derived


class Activity(Derived):
    """How long a session was at work in one half hour, which fits the days of nearly every zone."""

    start = models.DateTimeField()
    seconds = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["organization", "start"], name="activity_by_time")]


class Price(models.Model):
    """An organization's own price for a model, in US dollars for a million tokens."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    model = models.CharField(max_length=200)
    input = models.FloatField()
    output = models.FloatField()
    cache_read = models.FloatField()
    cache_write = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint("organization", "model", name="one_price")]
