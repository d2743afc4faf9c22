"""One project, as far as the viewer can see it."""

from uuid import UUID

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.archive.projects import visible_projects
from backend.common.errors import NotFound
from backend.common.paging import page_of
from backend.dashboard.activity import activity_calendar
from backend.dashboard.pages.sessions import newest
from backend.dashboard.shell import page

PEOPLE_A_PAGE = 8


def _access_project(viewer: Member, project_id: UUID) -> Project:
    merged = Project.objects.filter(id=project_id).values("merged_into")
    if project := visible_projects(viewer).filter(Q(id=project_id) | Q(id__in=merged)).first():
        return project
    raise NotFound("No project that you can see has that id. Choose one under Projects.")


@page
def overview(request: HttpRequest, viewer: Member, project_id: UUID) -> HttpResponse:
    project = _access_project(viewer, project_id)
    sessions = Session.objects.visible_to(viewer).roots().filter(project=project)
    people = Member.objects.filter(sessions__in=sessions).annotate(count=Count("sessions"))
    context = {
        "project": project,
        "sessions": newest(sessions, request.GET.get("cursor", ""), limit=15),
        "people": page_of(
            people.select_related("user"),
            *("-count", "id"),
            cursor=request.GET.get("people", ""),
            limit=PEOPLE_A_PAGE,
        ),
        "calendar": activity_calendar(sessions),
    }
    return render(request, "dashboard/project/overview.html", context)


urlpatterns = [path("projects/<uuid:project_id>", overview, name="project")]
