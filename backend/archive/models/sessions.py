import uuid
from typing import Any, Self

from django.db import models
from django.utils import timezone

from backend.accounts.models import Member, Organization
from backend.archive import codec
from backend.archive.models.fields import SealedField
from backend.archive.models.keys import DataKey
from backend.common import jsonio
from backend.common.database import lock_until_commit
from backend.transcripts.model import Facts

SOURCE_ID_MAX_CHARS = 200


class Project(models.Model):
    """As private as its sessions: list projects through the sessions that a viewer may see."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    identity = models.CharField(max_length=64)
    name = models.CharField(max_length=300)
    is_encrypted = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint("organization", "identity", name="one_project")]

    def __str__(self) -> str:
        return self.name


def lock_name(owner_id: uuid.UUID, client: str, source_id: str) -> None:
    lock_until_commit("session", owner_id, client, source_id)


class SessionQuerySet(models.QuerySet["Session"]):
    def visible_to(self, viewer: Member, scope: str | None = None) -> Self:
        """Every read starts here. `scope` is mine, team or org; by default the widest."""
        from backend.archive.visibility import readable_by  # It imports these models.

        return self.filter(readable_by(viewer, scope), is_erased=False)

    def roots(self) -> Self:
        return self.filter(agent_id="")

    def under(self, session: "Session") -> Self:
        """A root with its sub-agents, or a sub-agent alone."""
        return self.filter(id=session.id) if session.is_subagent else self.filter(root=session)


class Session(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    owner = models.ForeignKey(Member, models.CASCADE, related_name="sessions", db_index=False)
    client = models.CharField(max_length=40)
    source_id = models.CharField(max_length=SOURCE_ID_MAX_CHARS, db_index=True)
    agent_id = models.CharField(max_length=SOURCE_ID_MAX_CHARS, blank=True)
    # Itself, unless it is a sub-agent. Sharing, encryption and erasure go by the root.
    root = models.ForeignKey("self", models.CASCADE, related_name="family")
    # Resolved when read, among the owner's sessions, as the parent may arrive later.
    forked_from = models.CharField(max_length=SOURCE_ID_MAX_CHARS, blank=True)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="sessions")
    key = models.ForeignKey(DataKey, models.RESTRICT, null=True, related_name="+")

    revision = models.IntegerField(default=0)  # Rises whenever the messages or facts change.
    epoch = models.IntegerField(default=0)  # Raised to void all work in flight.
    is_erased = models.BooleanField(default=False)  # Until its rows and objects are gone.
    created_at = models.DateTimeField(default=timezone.now)
    uploaded_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(default=timezone.now)
    last_activity_at = models.DateTimeField(default=timezone.now)
    ended = models.BooleanField(default=False)

    sealed_title = SealedField()
    sealed_rename = SealedField()
    sealed_labels = SealedField()
    sealed_facts = SealedField()
    model = models.CharField(max_length=200, blank=True)
    branch = models.CharField(max_length=300, blank=True)
    client_version = models.CharField(max_length=100, blank=True)

    entry_count = models.IntegerField(default=0)
    message_count = models.IntegerField(default=0)  # By the user and the assistant.
    tool_call_count = models.IntegerField(default=0)
    bad_record_count = models.IntegerField(default=0)
    unknown_record_count = models.IntegerField(default=0)
    redaction_count = models.BigIntegerField(default=0)
    original_bytes = models.BigIntegerField(default=0)

    objects = SessionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "owner", "client", "source_id", "agent_id", "organization", name="one_session"
            )
        ]
        indexes = [models.Index(fields=["organization", "-started_at"], name="session_newest")]

    def lock(self) -> bool:
        """Locks the row until commit. False if it was erased or rewritten since it was read."""
        same = Session.objects.filter(id=self.id, epoch=self.epoch)
        return bool(same.select_for_update(no_key=True).values_list("id"))

    def lock_family(self) -> list["Session"]:
        """Locks a root and its sub-agents, and keeps new ones out. Root first; none if erased."""
        lock_name(self.owner_id, self.client, self.source_id)
        family = Session.objects.filter(root=self.id, is_erased=False)
        # A sub-agent's parse locks its own row, then its root's.
        return list(family.select_for_update(no_key=True).order_by("-agent_id"))[::-1]

    @property
    def is_subagent(self) -> bool:
        return bool(self.agent_id)

    @property
    def title(self) -> str:
        return codec.unseal_text(self.sealed_rename or self.sealed_title) or "Untitled session"

    @property
    def labels(self) -> dict[str, Any]:
        return jsonio.loads(codec.unseal(self.sealed_labels) or b"{}")  # type: ignore[no-any-return]

    @property
    def facts(self) -> Facts:
        return jsonio.load_as(codec.unseal(self.sealed_facts) or b"{}", Facts)


class Derived(models.Model):
    """A row that belongs to one session: as private as it is, and erased with it."""

    organization = models.ForeignKey(
        Organization, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    session = models.ForeignKey(Session, models.CASCADE, related_name="%(class)s_set")

    class Meta:
        abstract = True


class Tombstone(models.Model):
    """Refuses later uploads of an erased session, and of its sub-agents."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    client = models.CharField(max_length=40)
    source_id = models.CharField(max_length=SOURCE_ID_MAX_CHARS)
    erased_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("owner", "client", "source_id", name="one_tombstone")
        ]
