from django.db import models
from django.utils import timezone

from backend.accounts.models import Member, Team
from backend.archive.models.sessions import Derived


class Share(Derived):
    """Lets a person, a team or (with neither) the organization read a root session."""

    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["session", "member", "team"], name="one_share", nulls_distinct=False
            )
        ]
        indexes = [models.Index(fields=["organization"], name="share_by_organization")]
