"""The list of projects."""

from collections import Counter
from datetime import timedelta

from django.db.models import Count, Max, QuerySet
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.safestring import SafeString

from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.common.paging import page_of
from backend.dashboard import charts
from backend.dashboard.shell import page

TREND_WEEKS = 12


def _trends(sessions: QuerySet[Session], projects: list[Project]) -> list[SafeString]:
    since, today = timezone.now() - timedelta(weeks=TREND_WEEKS), timezone.localdate()
    recent = sessions.filter(project__in=projects, started_at__gte=since)
    counts: Counter[tuple[object, int]] = Counter()
    for project_id, day, count in recent.values_list("project", TruncDate("started_at")).annotate(
        count=Count("id")
    ):
        counts[project_id, (today - day).days // 7] += count
    return [
        charts.sparkline(
            f"Sessions in each of the last {TREND_WEEKS} weeks",
            charts.Series("Sessions", [counts[each.id, ago] for ago in range(TREND_WEEKS)][::-1]),
        )
        for each in projects
    ]


@page
def project_list(request: HttpRequest, viewer: Member) -> HttpResponse:
    sessions = Session.objects.visible_to(viewer).roots()
    projects = Project.objects.filter(sessions__in=sessions).annotate(
        session_count=Count("sessions"),
        people=Count("sessions__owner", distinct=True),
        last_activity_at=Max("sessions__last_activity_at"),
    )
    cursor = request.GET.get("cursor", "")
    shown = page_of(projects, "-last_activity_at", "id", cursor=cursor, limit=30)
    rows = list(zip(shown.rows, _trends(sessions, list(shown.rows)), strict=True))
    return render(request, "dashboard/projects.html", {"page": shown, "rows": rows})


urlpatterns = [path("projects", project_list, name="projects")]
