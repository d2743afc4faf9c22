"""One session: its page, and what can be done with it."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts.models import Member
from backend.archive.access import access_message, access_session
from backend.archive.encryption import decrypt_session, encrypt_session
from backend.archive.erasure import erase_session
from backend.archive.models import Session
from backend.archive.readers import describe_reach
from backend.archive.sessions import TITLE_MAX_CHARS, rename_session
from backend.archive.transfer import transfer_session
from backend.common.paging import page_of
from backend.dashboard.context_chart import context_chart
from backend.dashboard.conversation.page import is_live, respond
from backend.dashboard.conversation.reader import Reader
from backend.dashboard.forms import checked
from backend.dashboard.injected import injected_panel
from backend.dashboard.outline import top_of
from backend.dashboard.shell import in_any_organization, page
from backend.dashboard.summary import summary_of
from backend.insights.usage.totals import session_usage

SUBAGENTS_A_PAGE = 12
# The summary of a longer session would hold up its first screen.
SUMMARY_AT_ONCE_ENTRIES = 500
TRANSFER_PROMPT = (
    "Use Backscroll's transfer_session tool to download session {}. "
    "Read the file that it returns, then continue that work from where it stopped."
)


class Rename(forms.Form):
    title = forms.CharField(required=False, max_length=TITLE_MAX_CHARS)


def _facts(session: Session) -> dict[str, Any]:
    """What changes while a session is live."""
    return {
        "session": session,
        "reach": describe_reach(session.root if session.is_subagent else session),
        "is_live": is_live(session),
        "duration": session.last_activity_at - session.started_at,
        "usage": session_usage(session),
        "chart": context_chart(session),
    }


def _surroundings(request: HttpRequest, viewer: Member, session: Session) -> dict[str, Any]:
    subagents = Session.objects.filter(root=session).exclude(id=session.id)
    cursor = request.GET.get("subagents", "")
    originals = Session.objects.visible_to(viewer).roots().exclude(id=session.id)
    is_long = session.entry_count > SUMMARY_AT_ONCE_ENTRIES
    return _facts(session) | {
        "summary": None if is_long else summary_of(session),
        "summary_comes_later": is_long,
        "injected": injected_panel(session, viewer),
        "outline": top_of(viewer, session),
        "is_mine": session.owner_id == viewer.id,
        "transfer_prompt": TRANSFER_PROMPT.format(session.id),
        "subagents": page_of(subagents, "started_at", "id", cursor=cursor, limit=SUBAGENTS_A_PAGE),
        "forked_from": session.forked_from
        and originals.filter(owner=session.owner_id, source_id=session.forked_from).first(),
    }


@page
def session_page(request: HttpRequest, viewer: Member, session_id: str) -> HttpResponse:
    viewer, session = in_any_organization(request, lambda each: access_session(each, session_id))
    return respond(
        request,
        session,
        Reader(viewer),
        "dashboard/session/page.html",
        lambda: _surroundings(request, viewer, session),
    )


@page
def facts(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    context = _facts(access_session(viewer, session_id))
    return render(request, "dashboard/session/refreshed.html", context)


@page
def message(request: HttpRequest, viewer: Member, public_id: str) -> HttpResponse:
    _, found = in_any_organization(request, lambda each: access_message(each, public_id))
    query = request.GET.copy()
    query["at"] = found.public_id
    return redirect(f"/sessions/{found.session_id}?{query.urlencode()}#{found.public_id}")


@require_POST
@page
def rename(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    session = access_session(viewer, session_id)
    rename_session(session, checked(Rename(request.POST))["title"], actor=viewer)
    return redirect("session", session.id)


@require_POST
@page
def encrypt(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    change = decrypt_session if request.POST.get("encrypted") == "off" else encrypt_session
    change(access_session(viewer, session_id), actor=viewer)
    return redirect("session", session_id)


@require_POST
@page
def delete(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    erase_session(access_session(viewer, session_id), actor=viewer)
    messages.success(request, "The session was deleted.")
    return redirect("sessions")


@page
def download(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponseBase:
    return transfer_session(viewer, str(session_id)).response()


urlpatterns = [
    path("sessions/<str:session_id>", session_page, name="session"),
    path("sessions/<uuid:session_id>/facts", facts, name="session_facts"),
    path("sessions/<uuid:session_id>/rename", rename, name="rename_session"),
    path("sessions/<uuid:session_id>/download", download, name="download_session"),
    path("sessions/<uuid:session_id>/encrypt", encrypt, name="encrypt_session"),
    path("sessions/<uuid:session_id>/delete", delete, name="delete_session"),
    path("messages/<str:public_id>", message, name="message"),
]
