"""How much an organization may store, counted in bytes of originals before compression."""

import time
from functools import lru_cache
from uuid import UUID

from django.conf import settings
from django.db.models import Sum

from backend.accounts.models import Organization
from backend.archive.models import Session
from backend.common.errors import Problem

# Far from its quota, an organization's total is added up no more often than this.
ESTIMATE_SECONDS = 60
EXACT_WITHIN_BYTES = 10 * 2**30


class QuotaExceeded(Problem):
    status, code = 507, "quota_exceeded"


def stored_bytes(organization_id: UUID) -> int:
    sessions = Session.objects.filter(organization=organization_id)
    return int(sessions.aggregate(size=Sum("original_bytes"))["size"] or 0)


@lru_cache(maxsize=4096)
def _estimate(organization_id: UUID, period: int) -> int:
    return stored_bytes(organization_id)


def check_quota(organization: Organization, adding: int) -> None:
    quota = settings.STORAGE_QUOTA_BYTES
    estimate = _estimate(organization.id, int(time.monotonic() / ESTIMATE_SECONDS))
    if estimate + EXACT_WITHIN_BYTES > quota and stored_bytes(organization.id) + adding > quota:
        raise QuotaExceeded(
            f"{organization} has used its {quota:,} bytes of storage. Laptops keep what is new. "
            "Erase sessions, set a retention period, or raise BACKSCROLL_STORAGE_QUOTA_BYTES.",
            retry_after=3600,
        )
