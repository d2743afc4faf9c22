import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class User(AbstractBaseUser):
    """A person who can sign in. What they may do belongs to their memberships."""

    email = models.EmailField(unique=True)  # Always in lower case.
    name = models.CharField(max_length=200, blank=True)
    is_active = models.BooleanField(default=True)

    USERNAME_FIELD = EMAIL_FIELD = "email"

    objects = BaseUserManager()


class OnRemoval(models.TextChoices):
    """What happens to the private sessions of a member who is removed."""

    SEAL = "seal"
    ERASE = "erase"


class Compression(models.TextChoices):
    CHOICE = "choice", "Each person's choice"
    ON = "on", "On for everyone"
    SHADOW = "shadow", "Shadow: measure only"
    OFF = "off", "Off for everyone"


class Organization(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=200, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Tells laptops to compare cursors, as the server may have lost what they last sent.
    restored_at = models.DateTimeField(null=True)
    is_sample = models.BooleanField(default=False)  # The demo's made-up team.
    erased_at = models.DateTimeField(null=True)  # Set until its sessions are gone.
    compression = models.CharField(max_length=10, choices=Compression, default=Compression.CHOICE)
    compression_changed_at = models.DateTimeField(default=timezone.now)
    encrypt_sessions = models.BooleanField(default=False)
    retention_days = models.IntegerField(null=True)
    redaction_patterns = models.JSONField(default=list)
    allow_team_sharing = models.BooleanField(default=True)
    allow_organization_sharing = models.BooleanField(default=True)
    allow_outside_links = models.BooleanField(default=True)
    # Admins may read everyone's private sessions, and leads those of their teams.
    allow_private_reading = models.BooleanField(default=False)
    on_removal = models.CharField(max_length=10, choices=OnRemoval, default=OnRemoval.SEAL)

    def __str__(self) -> str:
        return self.name


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint("organization", "name", name="one_team_a_name")]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    ADMIN = "admin"
    LEAD = "lead"
    MEMBER = "member"


class Member(models.Model):
    """A user in an organization: the viewer of every read and the actor of every change."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    teams = models.ManyToManyField(Team, related_name="members")
    joined_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)
    # A service account: it cannot sign in, and its one team reads its sessions.
    is_service = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("organization", "user", name="one_membership")]

    def __str__(self) -> str:
        return self.user.email

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def oversees(self) -> bool:
        return self.role != Role.MEMBER and self.organization.allow_private_reading


class KeyScope(models.TextChoices):
    CAPTURE = "capture"
    READ = "read"


class ApiKey(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)  # Its first characters, to recognise it by.
    scopes = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Invitation(models.Model):
    """Admits one person, and is deleted when it is used or withdrawn."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    invited_by = models.ForeignKey(Member, models.CASCADE, related_name="invitations")
    email = models.EmailField(blank=True)  # Empty: whoever has the link.
    role = models.CharField(max_length=10, choices=Role)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()


class LoginRequest(models.Model):
    """A laptop that waits for someone to approve it in a browser."""

    digest = models.CharField(max_length=64, unique=True)
    user_code = models.CharField(max_length=9, unique=True)
    device_name = models.CharField(max_length=200)
    expires_at = models.DateTimeField()
    approved_by = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")


class AuditEvent(models.Model):
    """Holds identifiers, never a session's content.

    Triggers refuse every change, and delete the rows with their organization.
    """

    organization = models.ForeignKey(
        Organization, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    at = models.DateTimeField(default=timezone.now)
    event = models.CharField(max_length=60)
    actor = models.ForeignKey(
        Member, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    subject_type = models.CharField(max_length=40)
    subject_id = models.CharField(max_length=64)
    details = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["organization", "-id"], name="audit_newest"),
            models.Index(fields=["subject_id"], name="audit_by_subject"),
        ]
