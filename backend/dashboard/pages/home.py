"""Home: the viewer's week at a glance, or how to begin."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django_htmx.http import HttpResponseClientRefresh

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.visibility import readable_by
from backend.common.connect import connect_command
from backend.dashboard.activity import activity_calendar
from backend.dashboard.pages.sessions import newest
from backend.dashboard.shell import page
from backend.dashboard.week import week_of
from backend.insights.signals.viewing import outlook

LIST_ROWS, SIGNAL_ROWS = 4, 5


@page
def home(request: HttpRequest, viewer: Member) -> HttpResponse:
    mine = Session.objects.visible_to(viewer, "mine")
    # What an admin can read only as an admin was not shared.
    shared = Session.objects.visible_to(viewer).filter(readable_by(viewer, None, oversight=False))
    context = {
        "mine": newest(mine.filter(revision__gt=0), limit=LIST_ROWS).rows,
        "shared": newest(shared.exclude(owner=viewer), limit=LIST_ROWS).rows,
        "week": week_of(viewer),
        "calendar": activity_calendar(mine),
        "connect_command": connect_command(),
    }
    return render(request, "dashboard/home.html", context)


@page
def open_signals(request: HttpRequest, viewer: Member) -> HttpResponse:
    signals = outlook(viewer).in_state()[:SIGNAL_ROWS]
    return render(request, "dashboard/parts/open_signals.html", {"signals": signals})


@page
def first_session(request: HttpRequest, viewer: Member) -> HttpResponse:
    parsed = Session.objects.visible_to(viewer, "mine").roots().filter(revision__gt=0)
    return HttpResponseClientRefresh() if parsed.exists() else HttpResponse(status=204)


urlpatterns = [
    path("", home, name="home"),
    path("open-signals", open_signals, name="open_signals"),
    path("first-session", first_session, name="first_session"),
]
