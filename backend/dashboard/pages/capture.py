"""Capture health. It spans private sessions, so it shows counts and formats, never content."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, F, Max, Min, Q, QuerySet, Sum, Window
from django.db.models.functions import Coalesce, RowNumber
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from backend.accounts.models import Member
from backend.archive import work
from backend.archive.models import Session
from backend.common.paging import Page, page_of
from backend.dashboard.forms import checked
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page
from backend.search.progress import embedding_progress

QUIET_DAYS = 7
VERSIONS_A_PAGE = 20
# A version's types are read from this many of its newest sessions.
SAMPLED_SESSIONS = 10
# Anything else in a record's type could be what someone wrote.
_TYPE_NAME = re.compile(r"[A-Za-z$][A-Za-z0-9_./:-]{0,59}")


class Query(forms.Form):
    versions = forms.IntegerField(required=False, min_value=0, max_value=10**6)


def _members(viewer: Member, cursor: str) -> Page[Any]:
    """Those who have been quiet longest come first."""
    members = Member.objects.filter(organization=viewer.organization_id, removed_at=None).annotate(
        last_upload=Max("sessions__uploaded_at"),
        last_heard=Coalesce("last_upload", "joined_at"),
        clients=ArrayAgg("sessions__client", distinct=True, filter=Q(sessions__isnull=False)),
    )
    return page_of(members.select_related("user"), "last_heard", "id", cursor=cursor, limit=25)


def _puzzles(sessions: QuerySet[Session], skip: int) -> list[dict[str, Any]]:
    puzzling = sessions.filter(Q(unknown_record_count__gt=0) | Q(bad_record_count__gt=0))
    versions = puzzling.values("client", version=F("client_version")).annotate(
        sessions=Count("id"),
        unknown=Sum("unknown_record_count"),
        unreadable=Sum("bad_record_count"),
    )
    rows = list(versions.order_by("-unknown", "client", "version")[skip:][: VERSIONS_A_PAGE + 1])
    rank = Window(RowNumber(), [F("client"), F("client_version")], order_by="-uploaded_at")
    unsealed = puzzling.filter(key=None, client_version__in=[row["version"] for row in rows])
    types: dict[tuple[str, str], set[str]] = defaultdict(set)
    for session in unsealed.annotate(rank=rank).filter(rank__lte=SAMPLED_SESSIONS):
        names = filter(_TYPE_NAME.fullmatch, session.facts.unknown_records)
        types[session.client, session.client_version].update(names)
    return [{**row, "types": sorted(types[row["client"], row["version"]])} for row in rows]


def _debts(viewer: Member) -> list[Any]:
    pending = work.pending().filter(organization=viewer.organization_id)
    by_stage = pending.values("stage").annotate(
        sessions=Count("id"),
        failing=Count("id", filter=~Q(error="")),
        errors=ArrayAgg("error", distinct=True, filter=~Q(error="")),
        since=Min("due_at", filter=Q(due_at__lte=timezone.now())),
    )
    return list(by_stage.order_by("stage"))


@admin_page
def capture_health(request: HttpRequest, viewer: Member) -> HttpResponse:
    skip = checked(Query(request.GET))["versions"] or 0
    puzzles = _puzzles(Session.objects.filter(organization=viewer.organization_id), skip)
    context = {
        "quiet_days": QUIET_DAYS,
        "quiet_since": timezone.now() - timedelta(days=QUIET_DAYS),
        "members": _members(viewer, request.GET.get("cursor", "")),
        "puzzles": puzzles[:VERSIONS_A_PAGE],
        "more_puzzles": str(skip + VERSIONS_A_PAGE) if puzzles[VERSIONS_A_PAGE:] else None,
        "debts": _debts(viewer),
        "embedding": embedding_progress(viewer),
    }
    return render(request, "dashboard/capture.html", context)


urlpatterns = [path("settings/capture", capture_health, name="capture_health")]
settings_tabs = [Tab("Capture health", "capture_health", 100, admin_only=True)]
