"""API keys: shown once, stored hashed."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from backend.accounts import audit
from backend.accounts.models import ApiKey, KeyScope, Member

PREFIX = "bsk_"
# Saves a write on nearly every request.
LAST_USE_PRECISION = timedelta(minutes=1)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def create_key(
    member: Member,
    name: str,
    *,
    actor: Member,
    scopes: Sequence[str] = tuple(KeyScope.values),
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    secret = PREFIX + secrets.token_hex(24)
    key = ApiKey.objects.create(
        member=member,
        name=name,
        digest=digest(secret),
        hint=secret[:10],
        scopes=sorted(scopes),
        expires_at=expires_at,
    )
    audit.record("key.created", actor=actor, subject=key, scopes=key.scopes)
    return key, secret


def use_key(secret: str) -> ApiKey | None:
    now = timezone.now()
    try:
        key = ApiKey.objects.select_related("member__organization", "member__user").get(
            digest=digest(secret)
        )
    except ApiKey.DoesNotExist:
        return None
    expired = key.expires_at is not None and key.expires_at <= now
    if expired or key.revoked_at or key.member.removed_at or not key.member.user.is_active:
        return None
    if key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION:
        ApiKey.objects.filter(id=key.id).update(last_used_at=now)
    return key
