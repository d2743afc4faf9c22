"""Changes to a session as a whole."""

import uuid

from django.db import transaction

from backend.accounts.models import Member
from backend.archive import codec, work
from backend.archive.access import require_owner
from backend.archive.encryption import encrypt
from backend.archive.models import Project, Session, Tombstone
from backend.archive.models.sessions import lock_name
from backend.archive.projects import Identity, project_for
from backend.common.errors import Gone
from backend.common.text import one_line

TITLE_MAX_CHARS = 200


def open_session(
    owner: Member, client: str, source_id: str, agent_id: str, identity: Identity | None
) -> Session:
    """Finds or creates it; for a sub-agent that arrives first, its root too."""
    name = {"owner": owner, "client": client, "source_id": source_id}
    existing = Session.objects.filter(**name, agent_id=agent_id, is_erased=False)
    if found := list(existing):
        return found[0]
    with transaction.atomic():
        # Erasure takes the same lock, so that a session cannot come back beside its tombstone.
        lock_name(owner.id, client, source_id)
        if session := existing.first():
            return session
        if Tombstone.objects.filter(**name).exists():
            raise Gone("This session was erased, and is no longer captured.", code="session_erased")
        session = Session(id=uuid.uuid4(), organization=owner.organization, **name)
        if agent_id:
            root = open_session(owner, client, source_id, "", identity)
            session.agent_id, session.root = agent_id, root
            session.project_id, session.key_id = root.project_id, root.key_id
        else:
            session.root_id = session.id
        session.save(force_insert=True)
        if owner.organization.encrypt_sessions and not agent_id:
            encrypt(session)
        if identity and not agent_id:
            file_under(session, project_for(owner.organization_id, identity))
        return session


def file_under(root: Session, project: Project) -> None:
    """Called once, when a root session's project becomes known: at upload, else at parsing."""
    root.project = project
    Session.objects.filter(root=root).update(project=project)
    if project.is_encrypted:
        encrypt(root)


@transaction.atomic
def rename_session(session: Session, title: str, *, actor: Member) -> None:
    """An empty title brings back the session's own."""
    require_owner(actor, session)
    current = Session.objects.select_for_update(no_key=True).get(id=session.id)
    session.sealed_rename = codec.seal_text(one_line(title, TITLE_MAX_CHARS), current.key_id)
    session.save(update_fields=["sealed_rename"])
    work.owe(current, work.STAGES["index"])  # Titles are searched.
