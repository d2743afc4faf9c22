"""How erasure, encryption, scrubbing and export reach memories."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from django.db import transaction
from django.db.models import Q, QuerySet

from backend.accounts.models import Member
from backend.archive import holders
from backend.archive.models import Project, Session
from backend.archive.projects import Identity, project_for
from backend.common.errors import Problem
from backend.common.text import one_line
from backend.memory.models.memories import ID_DIGITS, ID_PREFIX, Body, Memory
from backend.memory.promoted.changes import body_of, new_note
from backend.memory.promoted.sentences import paths_in
from backend.search.projects import move_on_merge
from hooks_installer.redaction import Redactor


@holders.on_purge
def _blank_drawn(session: Session, reason: holders.Reason) -> None:
    """Search takes their lexemes, which hides them. Votes and edits wait for the stage's return."""
    session.memories.update(tags=[])
    if reason == "scrubbed":  # A secret that was cut short would escape the scrub.
        session.memories.filter(is_edited=False).update(sealed_body=b"", branch="")


def _erase(authors: QuerySet[Member], project: Project | None) -> int:
    stored = Memory.objects.filter(author__in=authors, session=None)
    return (stored.filter(project=project) if project else stored).delete()[0]


def _scrub(authors: QuerySet[Member], redactor: Redactor) -> int:
    def cleaned(body: Body) -> tuple[Body, int]:
        texts, counts = zip(*map(redactor.text, (body.text, *body.tags)), strict=True)
        return Body(texts[0], list(texts[1:]), paths_in(texts[0])), sum(counts)

    total, stored = 0, Memory.objects.filter(author__in=authors, session=None)
    for memory_id in [one.id for one in stored.only("sealed_body") if cleaned(one.body)[1]]:
        with transaction.atomic():
            for memory in stored.filter(id=memory_id).select_for_update(no_key=True):
                body, count = cleaned(memory.body)
                memory.write(body)
                memory.save()
                total += count
    return total


class _Exported(msgspec.Struct):
    id: Annotated[str, msgspec.Meta(pattern=f"^{ID_PREFIX}[0-9a-f]{{{ID_DIGITS}}}\\Z")]
    text: str
    at: datetime
    tags: list[str] = []
    project_identity: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{0,64}\Z")] = ""
    project_name: str = ""
    pinned: bool = False
    archived: bool = False


def _export(author: Member) -> Iterator[dict[str, Any]]:
    """What the person wrote. The rest is drawn again from the sessions."""
    written = Memory.objects.filter(Q(session=None) | Q(is_edited=True), author=author)
    for memory in written.exclude(session__is_erased=True).select_related("project").order_by("at"):
        item = _Exported(memory.id, memory.body.text, memory.at, memory.body.tags)
        if memory.project:
            item.project_identity, item.project_name = memory.project.identity, memory.project.name
        item.pinned = memory.is_pinned
        item.archived = memory.is_archived or memory.superseded_by_id is not None
        yield msgspec.to_builtins(item)


def _restore(author: Member, fields: dict[str, Any]) -> None:
    """It comes back private: the teams that it was shared with were another server's."""
    try:
        item = msgspec.convert(fields, _Exported)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Problem(f"This is not an exported memory: {error}.") from None
    new_id = ID_PREFIX + hashlib.sha256(f"{author.id} {item.id}".encode()).hexdigest()[:ID_DIGITS]
    if Memory.objects.filter(author=author, id__in=(item.id, new_id)).exists():
        return
    memory = new_note(
        author,
        body_of(item.text, item.tags, author),
        at=item.at.replace(tzinfo=item.at.tzinfo or UTC),
        is_pinned=item.pinned,
        is_archived=item.archived,
    )
    if item.project_identity:
        identity = Identity(item.project_identity, one_line(item.project_name, 300))
        memory.project = project_for(author.organization_id, identity)
    memory.id = new_id
    Memory.objects.bulk_create([memory], ignore_conflicts=True)


move_on_merge(Memory)
KEEPER = holders.KEEPERS["memories"] = holders.Keeper("memories", _erase, _scrub, _export, _restore)
