from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from msgspec import Struct

from backend.accounts.models import Member
from backend.archive import codec
from backend.archive.models import Derived, Project, Session
from backend.archive.models.fields import SealedField
from backend.archive.visibility import readable_by
from backend.common import jsonio
from backend.search.models import EmbeddedDocument

ID_PREFIX, ID_DIGITS = "mem_", 16
NOTE = "note"  # The kind of what a person or an assistant stored by hand.
CONFIDENCE_A_VOTE = 0.05


class Body(Struct):
    text: str = ""
    tags: list[str] = []
    files: list[str] = []


class MemoryQuerySet(models.QuerySet["Memory"]):
    def visible_to(self, viewer: Member) -> Self:
        """An admin's right to read private sessions does not bring their lessons into prompts."""
        if viewer.removed_at is not None:
            return self.none()
        organization = viewer.organization
        readable = Session.objects.filter(readable_by(viewer, None, oversight=False))
        reaches = Q(author=viewer) | Q(Exists(readable.filter(id=OuterRef("session"))))
        if organization.allow_organization_sharing:
            reaches |= Q(scope="org")
        if organization.allow_team_sharing:
            places = Member.teams.through.objects.filter(member=viewer)
            reaches |= Q(team_ids__overlap=places.values_list("team"))
        return self.filter(reaches, organization=organization, lexemes__isnull=False)

    def in_use_by(self, viewer: Member) -> Self:
        """A repeat merges into its original only for those who can see both."""
        original = Memory.objects.visible_to(viewer).filter(id=OuterRef("duplicate_of"))
        current = self.visible_to(viewer).filter(is_archived=False, superseded_by=None)
        return current.filter(Q(duplicate_of=None) | ~Q(Exists(original)))

    def about(self, projects: list[Project]) -> Self:
        """With those that belong to no project, and so apply in every one."""
        return self.filter(Q(project=None) | Q(project__in=projects))


class Memory(Derived, EmbeddedDocument):
    """One that has no `lexemes` is hidden: its session is encrypted, or is being rewritten."""

    id = models.CharField(primary_key=True, max_length=len(ID_PREFIX) + ID_DIGITS)
    # It is read and erased with this session. Null: it was stored by hand.
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="memories")  # type: ignore[assignment]
    stored_in = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    message_id = models.UUIDField(null=True)
    author = models.ForeignKey(Member, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    branch = models.CharField(max_length=300, blank=True)
    kind = models.CharField(max_length=12)
    at = models.DateTimeField(default=timezone.now)

    sealed_body = SealedField()
    tags = ArrayField(models.TextField(), default=list)  # An index of the body's.
    base_confidence = models.FloatField()
    votes = models.IntegerField(default=0)  # Their sum.

    scope = models.CharField(max_length=4, default="mine")
    team_ids = ArrayField(models.UUIDField(), default=list)  # Its author's, when it was shared.
    is_pinned = models.BooleanField(default=False)
    is_archived = models.BooleanField(default=False)
    # A rebuild leaves the words of an edited one, and never drops one that a person has touched.
    is_edited = models.BooleanField(default=False)
    is_touched = models.BooleanField(default=False)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    duplicate_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    objects = MemoryQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["organization", "-at"], name="memory_newest")]

    @property
    def body(self) -> Body:
        return jsonio.load_as(codec.unseal(self.sealed_body) or b"{}", Body)

    @property
    def confidence(self) -> float:
        return round(min(max(self.base_confidence + CONFIDENCE_A_VOTE * self.votes, 0.05), 1), 2)

    def search_text(self) -> str:
        return self.body.text

    def write(self, body: Body) -> None:
        """Never for an encrypted session, whose memories are neither made nor shown."""
        self.sealed_body, self.tags = codec.seal(jsonio.dumps(body), None), body.tags
        self.set_words(" ".join([body.text, *body.tags]))


class Vote(models.Model):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    value = models.SmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("memory", "member", name="one_vote_a_person")]
