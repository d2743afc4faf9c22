"""API keys: shown once, stored hashed."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import ApiKey, KeyScope, Member
from backend.accounts.people import clean_name
from backend.accounts.services import manages_service, services_managed_by
from backend.common.errors import Forbidden, NotFound, Problem

PREFIX = "bsk_"
KEYS_A_MEMBER_MAX = 1000
LIFETIME_MAX_DAYS = 3650
# Saves a write on nearly every request.
LAST_USE_PRECISION = timedelta(minutes=1)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def days_from_now(days: int | None) -> datetime | None:
    return timezone.now() + timedelta(days=days) if days else None


@transaction.atomic
def create_key(
    member: Member,
    name: str,
    *,
    actor: Member,
    scopes: Sequence[str] = tuple(KeyScope.values),
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    if member.id != actor.id and not manages_service(actor, member):
        raise Forbidden("You can make keys for yourself, and for your teams' service accounts.")
    if not scopes or set(scopes) - set(KeyScope.values):
        raise Problem("A key's scopes are capture, read, or both.")
    if member.keys.filter(revoked_at=None).count() >= KEYS_A_MEMBER_MAX:
        raise Problem(f"The limit is {KEYS_A_MEMBER_MAX} keys. Revoke some first.")
    secret = PREFIX + secrets.token_hex(24)
    key = ApiKey.objects.create(
        member=member,
        name=clean_name(name, "key"),
        digest=digest(secret),
        hint=secret[:10],
        scopes=sorted(set(scopes)),
        expires_at=expires_at,
    )
    audit.record("key.created", actor=actor, subject=key, name=key.name, scopes=key.scopes)
    return key, secret


def keys_managed_by(actor: Member) -> QuerySet[ApiKey]:
    """An admin can revoke anyone's; a lead, those of their teams' service accounts."""
    keys = ApiKey.objects.filter(member__organization=actor.organization_id, revoked_at=None)
    if not actor.is_admin:
        keys = keys.filter(Q(member=actor) | Q(member__in=services_managed_by(actor)))
    return keys.select_related("member__user")


@transaction.atomic
def revoke_key(key_id: UUID, *, actor: Member) -> None:
    key = keys_managed_by(actor).filter(id=key_id).first()
    if key is None:
        raise NotFound("No key that you manage has that id.", code="key_not_found")
    key.revoked_at = timezone.now()
    key.save(update_fields=["revoked_at"])
    audit.record("key.revoked", actor=actor, subject=key, name=key.name, of=str(key.member))


def use_key(secret: str) -> ApiKey | None:
    now = timezone.now()
    try:
        key = ApiKey.objects.select_related("member__organization", "member__user").get(
            digest=digest(secret)
        )
    except ApiKey.DoesNotExist:
        return None
    if key.has_expired or key.revoked_at or key.member.removed_at or not key.member.user.is_active:
        return None
    if key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION:
        ApiKey.objects.filter(id=key.id).update(last_used_at=now)
    return key
