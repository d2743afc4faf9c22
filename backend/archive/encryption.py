"""Envelope encryption: each encrypted session has a data key, wrapped by the master key."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.db.models import BinaryField, F, Q, QuerySet
from django.db.models.functions import Length, Substr

from backend.accounts import audit
from backend.accounts.models import Member, Organization
from backend.accounts.people import require_admin
from backend.accounts.second_factor import reencrypt_second_factors
from backend.archive import blobs, codec, holders, work
from backend.archive.access import require_owner
from backend.archive.models import Blob, DataKey, Project, Session
from backend.archive.tidying import sweep_folder
from backend.common.errors import Conflict

RESEAL_ROWS = 200


def new_key(root: Session) -> DataKey:
    wrapped = aes_key_wrap(settings.MASTER_KEY, os.urandom(32))
    return DataKey.objects.create(
        organization_id=root.organization_id, root_id=root.id, wrapped=wrapped
    )


def encrypt_session(session: Session, *, actor: Member) -> None:
    require_owner(actor, session)
    with transaction.atomic():
        if encrypt(session.root):
            audit.record("session.encrypted", actor=actor, subject=session.root)
    _reseal_now(Session.objects.filter(root=session.root_id))


def decrypt_session(session: Session, *, actor: Member) -> None:
    require_owner(actor, session)
    root = session.root
    if actor.organization.encrypt_sessions or (root.project and root.project.is_encrypted):
        raise Conflict(
            "Its organization or project requires encryption.", code="required_by_policy"
        )
    with transaction.atomic():
        if (family := root.lock_family()) and family[0].key_id:
            _change_key(family, None)
            audit.record("session.encryption_removed", actor=actor, subject=root)
    _reseal_now(Session.objects.filter(root=root))


def require_encryption(project: Project | None, is_on: bool, *, actor: Member) -> None:
    """For a project, or with None the organization. Turning it off decrypts nothing."""
    require_admin(actor)
    sessions = Session.objects.filter(organization=actor.organization_id)
    with transaction.atomic():
        if project:
            sessions = sessions.filter(project=project)
            Project.objects.filter(id=project.id).update(is_encrypted=is_on)
        else:
            Organization.objects.filter(id=actor.organization_id).update(encrypt_sessions=is_on)
            actor.organization.encrypt_sessions = is_on
        subject = project or actor.organization
        audit.record("policy.changed", actor=actor, subject=subject, encrypt=is_on)
    if is_on:
        for root in _each(sessions.roots().filter(key=None)):
            with transaction.atomic():
                encrypt(root)
        _reseal_now(sessions)


def encrypted_projects(organization: Organization) -> QuerySet[Project]:
    return Project.objects.filter(organization=organization, is_encrypted=True).order_by("name")


def rotate_data_keys(*, actor: Member) -> int:
    """Gives each encrypted session of the organization a new key."""
    require_admin(actor)
    encrypted = Session.objects.filter(organization=actor.organization_id, key__isnull=False)
    count = 0
    for root in _each(encrypted.roots()):
        with transaction.atomic():
            if (family := root.lock_family()) and family[0].key_id:
                _change_key(family, new_key(root))
                count += 1
    audit.record("keys.rotated", actor=actor, subject=actor.organization, sessions=count)
    _reseal_now(encrypted)
    return count


def encrypt(root: Session) -> bool:
    """False if it already is. Readers lose access at once; a stage rewrites what is stored."""
    family = root.lock_family()
    if not family or family[0].key_id:
        return False
    _change_key(family, new_key(root))
    root.key_id, root.epoch = family[0].key_id, family[0].epoch
    forks = Session.objects.roots().filter(owner=root.owner_id, forked_from=root.source_id)
    for fork in _each(forks.filter(key=None)):  # They repeat its history.
        encrypt(fork)
    return True


def enforce_policies() -> None:
    """Finishes what a request began and could not, and drops keys that nothing uses any more."""
    required = Q(organization__encrypt_sessions=True) | Q(project__is_encrypted=True)
    for root in _each(Session.objects.roots().filter(required, key=None)):
        with transaction.atomic():
            encrypt(root)
    resealing = work.owed().filter(stage=RESEAL.name).values("session__root")
    in_use = Session.objects.filter(key__isnull=False).values("key")
    DataKey.objects.exclude(id__in=in_use).exclude(root_id__in=resealing).delete()


def _each(sessions: QuerySet[Session]) -> Iterator[Session]:
    for session_id in sessions.values_list("id", flat=True):
        yield from Session.objects.filter(id=session_id)


def _change_key(family: list[Session], key: DataKey | None) -> None:
    Session.objects.filter(root=family[0].root_id).update(key=key, epoch=F("epoch") + 1)
    for session in family:
        was_encrypted = session.key_id is not None
        session.key, session.epoch = key, session.epoch + 1
        work.restart(session, RESEAL, live=True)
        if was_encrypted != (key is not None) and session.revision:
            if key:
                holders.purge(session, "encrypted")
            work.restart(session, *work.followers())


def _reseal_now(sessions: QuerySet[Session]) -> None:
    work.run_here(RESEAL, sessions)


def _reseal_step(job: work.Job) -> None:
    if _reseal_blobs(job) or _reseal_rows(job):
        job.again()
    else:
        sweep_folder(job.session)


def _reseal_blobs(job: work.Job) -> bool:
    session = job.session
    stale = Blob.objects.filter(session=session)
    stale = stale.exclude(key_id=session.key_id) if session.key_id else stale.exclude(key_id=None)
    batch = list(stale[:20])
    for old in batch:
        new = blobs.put(session, blobs.get(old))
        with job.commit():
            Blob.objects.filter(id=old.id).update(
                path=new.path, key_id=new.key_id, stored_bytes=new.stored_bytes
            )
    return bool(batch)


def _reseal_rows(job: work.Job) -> bool:
    key_id, found = job.session.key_id, False
    for rows, columns in holders.sealed_columns(job.session):
        for column in columns:
            heads = rows.alias(length=Length(column)).filter(length__gt=0)
            head = Substr(column, 1, codec.HEADER_BYTES, output_field=BinaryField())
            stale = (
                pk for pk, head in heads.values_list("pk", head) if codec.key_of(head) != key_id
            )
            while ids := list(islice(stale, RESEAL_ROWS)):
                found = True
                with job.commit():  # Read under the lock, as a parse may be changing these rows.
                    batch: list[Any] = list(rows.filter(pk__in=ids).only(column))
                    for row in batch:
                        setattr(row, column, codec.seal(codec.unseal(getattr(row, column)), key_id))
                    rows.bulk_update(batch, [column])
    return found


RESEAL = work.register(work.Stage("reseal", "pipeline", _reseal_step, follows_parsing=False))


def check_master_key() -> None:
    """Rewraps the keys of a former master key, and refuses to go on with one that opens none."""
    newest_and_oldest = [
        DataKey.objects.order_by(by).first() for by in ("created_at", "-created_at")
    ]
    for key in DataKey.objects.all() if settings.FORMER_MASTER_KEY else newest_and_oldest:
        if key is None or _unwrap(key, settings.MASTER_KEY):
            continue
        secret = settings.FORMER_MASTER_KEY and _unwrap(key, settings.FORMER_MASTER_KEY)
        if not secret:
            raise ImproperlyConfigured(
                "BACKSCROLL_MASTER_KEY does not open this database's encrypted sessions. Set it to "
                "the key that they were encrypted with; or, to change keys, give that one as "
                "BACKSCROLL_FORMER_MASTER_KEY."
            )
        key.wrapped = aes_key_wrap(settings.MASTER_KEY, secret)
        key.save(update_fields=["wrapped"])
    if settings.FORMER_MASTER_KEY:
        reencrypt_second_factors()


def _unwrap(key: DataKey, master_key: bytes) -> bytes | None:
    try:
        return aes_key_unwrap(master_key, bytes(key.wrapped))
    except InvalidUnwrap:
        return None
