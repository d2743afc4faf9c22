"""The parts of a session's page that it asks for once it is showing."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from backend.accounts.models import Member
from backend.archive.access import access_session, note_read
from backend.archive.models import Session
from backend.archive.parse import catch_up
from backend.dashboard.conversation.page import LAST_POSITION
from backend.dashboard.forms import checked
from backend.dashboard.outline import below
from backend.dashboard.related import related_to
from backend.dashboard.shell import page
from backend.dashboard.summary import summary_of
from backend.memory.documents.handoff import handoff


class Place(forms.Form):
    node = forms.CharField(required=False, max_length=40)
    start = forms.IntegerField(required=False, min_value=0, max_value=LAST_POSITION)
    end = forms.IntegerField(required=False, min_value=0, max_value=LAST_POSITION)


def _read(viewer: Member, session_id: UUID, how: str) -> Session:
    session = access_session(viewer, session_id)
    note_read(viewer, session, how)
    return session


@page
def summary(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    shown = summary_of(_read(viewer, session_id, "summary"))
    return render(request, "dashboard/session/summary.html", {"summary": shown})


@page
def outline(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    session, place = _read(viewer, session_id, "outline"), checked(Place(request.GET))
    end = LAST_POSITION if place["end"] is None else place["end"]
    level = below(viewer, session, place["node"], place["start"] or 0, end)
    return render(request, "dashboard/session/outline.html", {"outline": level})


@page
def related(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    found = related_to(viewer, access_session(viewer, session_id))
    return render(request, "dashboard/session/related.html", {"related": found})


@page
def handoff_text(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    catch_up(Session.objects.filter(root=access_session(viewer, session_id).root_id))
    text = handoff(_read(viewer, session_id, "handoff"))
    return HttpResponse(text.encode(errors="replace"), "text/plain; charset=utf-8")


urlpatterns = [
    path("sessions/<uuid:session_id>/summary", summary, name="session_summary"),
    path("sessions/<uuid:session_id>/outline", outline, name="session_outline"),
    path("sessions/<uuid:session_id>/related", related, name="session_related"),
    path("sessions/<uuid:session_id>/handoff", handoff_text, name="session_handoff"),
]
