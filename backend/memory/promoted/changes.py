"""What people do to memories."""

import secrets
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, Sum

from backend.accounts import audit
from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.common.database import lock_until_commit
from backend.common.errors import Conflict, Forbidden, NotFound, Problem
from backend.common.text import one_line, storable
from backend.memory.models.memories import ID_DIGITS, ID_PREFIX, NOTE, Body, Memory, Vote
from backend.memory.promoted import likeness
from backend.memory.promoted.sentences import paths_in
from backend.search.embedding.documents import embed_now
from hooks_installer.redaction import Redactor

# A lesson is a paragraph; a document belongs in the repository.
TEXT_MAX_CHARS = 4000
TAGS_MAX, TAG_MAX_CHARS = 20, 60
STORED_CONFIDENCE = 0.9
COMPARED_MAX = 2000


def access_memory(viewer: Member, memory_id: str, *, lock: bool = False) -> Memory:
    found = Memory.objects.visible_to(viewer).filter(id=storable(memory_id).strip())
    if memory := (found.select_for_update(no_key=True) if lock else found).first():
        return memory
    raise NotFound("No memory that you can see has that id.", code="memory_not_found")


def may_change(actor: Member, memory: Memory) -> bool:
    return actor.is_admin or memory.author_id == actor.id


def clean_tags(tags: Iterable[str]) -> list[str]:
    cleaned = (one_line(tag, TAG_MAX_CHARS).lower() for tag in tags)
    return list(dict.fromkeys(filter(None, cleaned)))


def body_of(text: str, tags: Iterable[str], actor: Member) -> Body:
    """Redacted here too, as the dashboard and other programs have no laptop before them."""
    text, tags = storable(text).replace("\r\n", "\n").strip(), list(tags)
    if not 0 < len(text) <= TEXT_MAX_CHARS:
        raise Problem(f"A memory's text must be 1 to {TEXT_MAX_CHARS:,} characters.")
    if len(tags) > TAGS_MAX:
        raise Problem(f"A memory can have at most {TAGS_MAX} tags.")
    redactor = Redactor(actor.organization.redaction_patterns)
    text, *tags = (redactor.text(each)[0] for each in (text, *tags))
    return Body(text, clean_tags(tags), paths_in(text))


def new_note(author: Member, body: Body, **fields: Any) -> Memory:
    """Unsaved."""
    memory = Memory(
        id=ID_PREFIX + secrets.token_hex(ID_DIGITS // 2),
        organization_id=author.organization_id,
        author=author,
        kind=NOTE,
        base_confidence=STORED_CONFIDENCE,
        **fields,
    )
    memory.write(body)
    return memory


def store(
    text: str,
    *,
    actor: Member,
    tags: Iterable[str] = (),
    scope: str = "mine",
    project: Project | None = None,
    stored_in: Session | None = None,
    branch: str = "",
) -> tuple[Memory, bool]:
    """Also says whether it was merged into one that its audience already had."""
    memory = new_note(
        actor,
        body_of(text, tags, actor),
        scope=scope,
        team_ids=_teams_for(scope, actor),
        project=project,
        stored_in=stored_in,
        branch=one_line(branch, 300),
    )
    with transaction.atomic():
        lock_until_commit("memories", actor.organization_id)
        if original := _original_of(memory):
            memory = _merge(memory.body, original, actor)
        else:
            memory.save(force_insert=True)
        audit.record("memory.stored", actor=actor, subject=memory, scope=scope)
    embed_now([memory])
    return memory, original is not None


def _teams_for(scope: str, author: Member) -> list[UUID]:
    organization = author.organization
    allowed = {
        "team": organization.allow_team_sharing,
        "org": organization.allow_organization_sharing,
    }
    if not allowed.get(scope, True):
        raise Forbidden(f"Your organization does not allow the scope {scope}.", code="sharing_off")
    teams = sorted(author.teams.values_list("id", flat=True)) if scope == "team" else []
    if scope == "team" and not teams:
        raise Problem("You are in no team. Use the scope mine or org.", code="no_team")
    return teams


def _original_of(new: Memory) -> Memory | None:
    audience = Q(scope=new.scope, team_ids=new.team_ids, project=new.project, session=None)
    audience &= Q(author=new.author) if new.scope == "mine" else Q()
    peers = Memory.objects.in_use_by(new.author).filter(audience).order_by("-at")
    words = likeness.words_of(new.body.text)
    for peer in peers.defer("lexemes", "vector")[:COMPARED_MAX]:
        if likeness.is_repeat(words, likeness.words_of(peer.body.text)):
            return peer
    return None


def _merge(said: Body, original: Memory, actor: Member) -> Memory:
    """Its author's fuller wording wins. From anyone else, a repeat is a vote."""
    memory = access_memory(actor, original.id, lock=True)
    body, is_author = memory.body, memory.author_id == actor.id
    tags = clean_tags([*body.tags, *said.tags])[:TAGS_MAX]
    is_fuller = len(likeness.words_of(said.text)) > len(likeness.words_of(body.text))
    kept = said if is_author and is_fuller else body
    memory.write(Body(kept.text, tags, kept.files))
    memory.save()
    return memory if is_author else vote(memory.id, 1, actor=actor)


@transaction.atomic
def vote(memory_id: str, value: int, *, actor: Member) -> Memory:
    """A person's later vote replaces their earlier one, and 0 takes it back."""
    memory = access_memory(actor, memory_id, lock=True)
    Vote.objects.update_or_create(memory=memory, member=actor, defaults={"value": value})
    memory.votes = Vote.objects.filter(memory=memory).aggregate(sum=Sum("value"))["sum"]
    memory.is_touched = True
    memory.save(update_fields=["votes", "is_touched"])
    return memory


def _to_change(actor: Member, memory_id: str) -> Memory:
    memory = access_memory(actor, memory_id, lock=True)
    if not may_change(actor, memory):
        raise Forbidden(
            "Only its author or an admin can change a memory. You can vote on it.",
            code="not_author",
        )
    memory.is_touched = True
    return memory


def supersede(
    memory_id: str, text: str, *, actor: Member, tags: Iterable[str] | None = None
) -> Memory:
    """The correction reaches the audience of what it corrects."""
    with transaction.atomic():
        old = _to_change(actor, memory_id)
        if old.superseded_by_id:
            raise Conflict("That memory has been superseded. Search again.", code="superseded")
        is_own = old.author_id == actor.id
        new = new_note(
            actor,
            body_of(text, tags or old.body.tags, actor),
            # An admin's words about someone's session stay with that session.
            session_id=None if is_own else old.session_id,
            stored_in_id=old.session_id or old.stored_in_id,
            is_edited=True,
            is_pinned=old.is_pinned,
            scope=old.scope,
            team_ids=old.team_ids,
            project_id=old.project_id,
            branch=old.branch,
        )
        new.save(force_insert=True)
        old.superseded_by = new
        old.save()
        audit.record("memory.superseded", actor=actor, subject=old, by=new.id)
    embed_now([new])
    return new


def change(
    memory_id: str,
    *,
    actor: Member,
    text: str | None = None,
    tags: Iterable[str] | None = None,
    scope: str | None = None,
    pinned: bool | None = None,
    archived: bool | None = None,
) -> Memory:
    """What is None stays as it is."""
    with transaction.atomic():
        memory = _to_change(actor, memory_id)
        if is_edit := text is not None or tags is not None:
            old = memory.body
            body = body_of(
                old.text if text is None else text, old.tags if tags is None else tags, actor
            )
            body.files = body.files or (old.files if memory.kind == "fix" else [])
            memory.write(body)
            memory.is_edited = True
        if scope is not None:
            if memory.author_id != actor.id:
                raise Forbidden("Only its author can share a memory.", code="not_author")
            memory.scope, memory.team_ids = scope, _teams_for(scope, actor)
        memory.is_pinned = memory.is_pinned if pinned is None else pinned
        memory.is_archived = memory.is_archived if archived is None else archived
        memory.save()
        event = "memory.changed" if scope is None else "memory.shared"
        audit.record(event, actor=actor, subject=memory, edited=is_edit, scope=memory.scope)
    if is_edit:
        embed_now([memory])
    return memory


@transaction.atomic
def erase(memory_id: str, *, actor: Member) -> None:
    memory = _to_change(actor, memory_id)
    if memory.kind != NOTE:
        raise Problem("A rebuild would draw this memory again. Archive it, or erase its session.")
    audit.record("memory.erased", actor=actor, subject=memory)
    memory.delete()
