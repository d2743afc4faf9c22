import uuid

from django.db import models
from django.utils import timezone

from backend.accounts.models import Member, Organization, Team
from backend.archive.models.sessions import Derived, Project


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

    @property
    def audience(self) -> str:
        return f"team {self.team}" if self.team else str(self.member or "the organization")


class OutsideLink(Derived):
    """Lets whoever holds its token read a root session, without signing in."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    view_count = models.IntegerField(default=0)


class Reach(models.TextChoices):
    PRIVATE = "private"
    TEAM = "team"
    ORG = "org"


class SharingDefault(models.Model):
    """How a project's sessions are shared if they begin after `since`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # Null: for everyone who has no default of their own.
    owner = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    reach = models.CharField(max_length=10, choices=Reach)
    # Null, with the reach `team`: each of the session's owner's teams.
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    since = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "owner"], name="one_sharing_default", nulls_distinct=False
            )
        ]
