"""Erasure. A session is hidden and refused at once; a stage then destroys what is stored."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import Member, Organization, User
from backend.accounts.people import require_admin
from backend.archive import blobs, holders, work
from backend.archive.access import require_owner
from backend.archive.models import DataKey, Message, Project, Session, Tombstone
from backend.common.errors import NotFound, Problem

ERASE_ROWS_A_STEP = 5000


def erase_session(session: Session, *, actor: Member) -> None:
    """With its sub-agents. An admin may erase any session that they can see."""
    if not actor.is_admin:
        require_owner(actor, session)
    if session.is_subagent:
        raise Problem(f"A sub-agent is erased with its session, {session.root_id}.")
    audit.record("session.erased", actor=actor, subject=session)
    erase_sessions(Session.objects.filter(id=session.id))


def erase_project(project: Project, *, actor: Member, everyones: bool = False) -> int:
    """The actor's part of a project; with `everyones`, which needs an admin, all of it."""
    members = Member.objects.filter(organization=actor.organization_id)
    if everyones:
        require_admin(actor)
    else:
        members = members.filter(id=actor.id)
    audit.record("project.erased", actor=actor, subject=project, everyones=everyones)
    return _erase_holdings(members, project)


def erase_member_data(email: str, *, actor: Member) -> int:
    email = email.strip().lower()
    if email != actor.user.email:
        require_admin(actor)
    member = actor.organization.members.filter(user__email=email).first()
    if member is None:
        raise NotFound("No member has that email address.")
    audit.record("member.data_erased", actor=actor, subject=member)
    return _erase_holdings(Member.objects.filter(id=member.id), None)


def erase_organization(name: str, *, actor: Member) -> None:
    require_admin(actor)
    if name != actor.organization.name:
        raise Problem("To confirm, give the organization's name exactly.", code="not_confirmed")
    now, members = timezone.now(), Member.objects.filter(organization=actor.organization_id)
    with transaction.atomic():
        Organization.objects.filter(id=actor.organization_id).update(erased_at=now)
        members.update(removed_at=now)
    finish_erasing_organizations()


def finish_erasing_organizations() -> None:
    for organization in Organization.objects.filter(erased_at__isnull=False):
        _erase_holdings(organization.members.all(), None)
        if not Session.objects.filter(organization=organization).exists():
            with transaction.atomic():
                user_ids = list(organization.members.values_list("user", flat=True))
                organization.delete()
                User.objects.filter(id__in=user_ids, memberships=None).delete()


def _erase_holdings(members: QuerySet[Member], project: Project | None) -> int:
    for keeper in holders.KEEPERS.values():
        keeper.erase(members, project)
    sessions = Session.objects.filter(owner__in=members)
    return erase_sessions(sessions.filter(project=project) if project else sessions)


def erase_sessions(sessions: QuerySet[Session], *, wait: bool = True) -> int:
    """Checks and audits nothing. `wait` does the stage's work here, as far as time allows."""
    roots = list(sessions.filter(agent_id="", is_erased=False).only("owner", "client", "source_id"))
    for root in roots:
        with transaction.atomic():
            if family := root.lock_family():
                _condemn(family)
    if wait:
        work.run_here(ERASE, sessions)
    return len(roots)


def _condemn(family: list[Session]) -> None:
    root = family[0]
    Session.objects.filter(root=root).update(is_erased=True, epoch=F("epoch") + 1)
    Tombstone.objects.get_or_create(
        organization_id=root.organization_id,
        owner_id=root.owner_id,
        client=root.client,
        source_id=root.source_id,
    )
    for session in family:
        session.work_set.all().delete()
        holders.purge(session, "erased")
    work.owe(root, ERASE)


def _erase_step(job: work.Job) -> None:
    """Objects go before rows, so that after a crash the rows still say what is left to do."""
    root, family = job.session, Session.objects.filter(root=job.session)
    ids = list(Message.objects.filter(session__in=family).values_list("id")[:ERASE_ROWS_A_STEP])
    if len(ids) == ERASE_ROWS_A_STEP:
        Message.objects.filter(id__in=[row[0] for row in ids]).only("id").delete()
        job.again()
        return
    for session in family:
        blobs.delete(path for path, _ in blobs.listing(blobs.folder_of(session)))
    with transaction.atomic():
        family.delete()
        DataKey.objects.filter(root_id=root.id).delete()
        _drop_if_unused(Project.objects.filter(id=root.project_id or root.id))


def _drop_if_unused(projects: QuerySet[Project]) -> None:
    """Even a project's name is content. One that has a setting or a memory stays."""
    for project in projects.filter(is_encrypted=False, sessions=None).select_for_update(
        of=["self"]
    ):
        links = [f for f in Project._meta.get_fields(include_hidden=True) if f.one_to_many]
        if not any(_refers(link, project) for link in links):
            project.delete()


def _refers(link: Any, project: Project) -> bool:
    return bool(link.related_model._base_manager.filter(**{link.field.name: project}).exists())


ERASE = work.register(work.Stage("erase", "pipeline", _erase_step, follows_parsing=False))
