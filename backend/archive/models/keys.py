import uuid

from django.db import models
from django.utils import timezone

from backend.accounts.models import Organization


class DataKey(models.Model):
    """A key that encrypts content, itself encrypted by the master key."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    root_id = models.UUIDField(db_index=True)  # The session that it was made for.
    wrapped = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)
