"""The list of sessions."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.rows import ROW_RELATIONS
from backend.common.paging import Page, page_of
from backend.dashboard.filters import Filters
from backend.dashboard.shell import page, problems_on


def newest(sessions: QuerySet[Session], cursor: str = "", limit: int = 30) -> Page[Session]:
    roots = sessions.filter(agent_id="").select_related(*ROW_RELATIONS)
    return page_of(roots, "-last_activity_at", "id", cursor=cursor, limit=limit)


@page
def session_list(request: HttpRequest, viewer: Member) -> HttpResponse:
    filters = Filters(viewer, request.GET)
    sessions: QuerySet[Session] = Session.objects.none()
    if filters.is_valid():
        with problems_on(filters):
            sessions = filters.sessions()
    context = {"filters": filters, "page": newest(sessions, request.GET.get("cursor", ""))}
    return render(request, "dashboard/sessions.html", context)


urlpatterns = [path("sessions", session_list, name="sessions")]
