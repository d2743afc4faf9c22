from django.db import models

from backend.archive.models.sessions import Derived


class Work(Derived):
    """How far one stage has come with one session, and whether it owes more."""

    stage = models.CharField(max_length=30)
    queue = models.CharField(max_length=20)
    version = models.CharField(max_length=200, blank=True)  # Of the stage, when it last ran.
    done_revision = models.IntegerField(default=0)

    due_at = models.DateTimeField(null=True)  # Null: nothing is owed.
    asked = models.BigIntegerField(default=0)  # Rises with each debt, so that none is missed.
    live = models.BooleanField(default=False)
    activity_at = models.DateTimeField()  # A backfill does the newest first.

    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)
    error = models.CharField(max_length=200, blank=True)  # A class name; never content.

    class Meta:
        constraints = [models.UniqueConstraint("session", "stage", name="one_work_a_stage")]
        indexes = [
            models.Index(
                fields=["queue", "due_at"],
                name="work_owed",
                condition=models.Q(due_at__isnull=False),
            )
        ]
