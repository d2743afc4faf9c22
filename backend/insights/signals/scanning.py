"""Runs the detectors over each organization, and keeps the states of its signals."""

import hashlib
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from backend.accounts.models import Organization
from backend.archive.models import Session
from backend.common.database import lock_until_commit
from backend.insights.signals.detectors import detect
from backend.insights.signals.loading import in_reach, load_window
from backend.insights.signals.models import Observation, Scan, Signal, State
from backend.insights.signals.trace import Finding

# The newest; about 500 MB of digests.
SCAN_MAX_SESSIONS = 20_000
# Even with nothing new, the window moves on.
RESCAN_AFTER = timedelta(hours=1)
# Scanning takes at most this share of one worker's time, for one organization.
TIME_SHARE = 1 / 500
KEEP_RESOLVED = timedelta(days=90)


def signal_id(organization_id: UUID, finding: Finding) -> str:
    name = repr((organization_id, finding.pattern, finding.key))
    return "sig_" + hashlib.sha256(name.encode()).hexdigest()[:16]


def scan_what_is_due() -> None:
    now = timezone.now()
    observed = Observation.objects.filter(organization=OuterRef("organization"))
    unobserved = Organization.objects.exclude(id__in=Scan.objects.values("organization"))
    Scan.objects.bulk_create(
        (
            Scan(organization=organization, began_at=now - RESCAN_AFTER, not_before=now)
            for organization in unobserved
        ),
        ignore_conflicts=True,
    )
    has_news = Exists(observed.filter(at__gt=OuterRef("began_at")))
    due = Scan.objects.filter(Q(began_at__lte=now - RESCAN_AFTER) | has_news, not_before__lte=now)
    for waiting in due.select_related("organization").order_by("began_at"):
        began = timezone.now()
        mine = Scan.objects.filter(pk=waiting.pk)
        # If this worker dies or fails, the organization waits an hour, and holds up no other.
        if mine.filter(began_at=waiting.began_at).update(
            began_at=began, not_before=began + RESCAN_AFTER
        ):
            scan(waiting.organization)
            mine.update(not_before=began + min((timezone.now() - began) / TIME_SHARE, RESCAN_AFTER))


def scan(organization: Organization) -> None:
    now, days = timezone.now(), settings.SIGNALS_WINDOW_DAYS
    sessions = Session.objects.filter(organization=organization)
    ids = list(in_reach(sessions, now, days).values_list("id", flat=True)[:SCAN_MAX_SESSIONS])
    findings = list(detect(load_window(organization, sessions, ids, now, days)))
    signals = Signal.objects.filter(organization=organization)
    with transaction.atomic():
        found = record(organization.id, findings)
        signals.filter(id__in=found, state=State.RESOLVED).update(state=State.OPEN, changed_at=now)
        stopped = signals.exclude(id__in=found).filter(state__in=[State.OPEN, State.ACTED])
        stopped.update(state=State.RESOLVED, changed_at=now)
        is_spent = Q(changed_at__lt=now - KEEP_RESOLVED) | Q(sessions=None)
        signals.filter(is_spent, state=State.RESOLVED).delete()


def record(organization_id: UUID, findings: list[Finding]) -> list[str]:
    """Saves which sessions each rests on, and leaves its state as it is."""
    lock_until_commit("signals", organization_id)
    by_id = {signal_id(organization_id, finding): finding for finding in findings}
    Signal.objects.bulk_create(
        (
            Signal(
                id=identity,
                organization_id=organization_id,
                pattern=finding.pattern,
                scope=finding.scope,
                member_id=finding.member_id,
                tokens=finding.tokens or 0,
            )
            for identity, finding in by_id.items()
        ),
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["scope", "tokens"],
    )
    links = {
        (identity, session_id)
        for identity, finding in by_id.items()
        for session_id in (*(item.session_id for item in finding.evidence), *finding.baseline)
    }
    kept = Session.objects.filter(id__in={link[1] for link in links}, is_erased=False)
    existing = set(kept.values_list("id", flat=True))
    through = Signal.sessions.through
    through.objects.filter(signal__in=by_id).delete()
    through.objects.bulk_create(
        (
            through(signal_id=signal, session_id=session)
            for signal, session in links
            if session in existing
        ),
        batch_size=2000,
    )
    return list(by_id)
