"""A session's share panel: a page of its own, or the inside of the session page's dialog."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from backend.accounts.models import Member
from backend.accounts.people import access_member, members_beside
from backend.accounts.teams import access_team
from backend.archive import outside_links, readers, sharing
from backend.archive.access import access_session, require_owner
from backend.archive.models import Session
from backend.common.errors import Problem
from backend.dashboard.shell import is_fragment, page, problems_on

READERS_SHOWN = 100


class ChangeForm(forms.Form):
    """Each of the panel's buttons sends one of these."""

    audience = forms.CharField(required=False)
    unshare = forms.IntegerField(required=False)
    link_days = forms.IntegerField(required=False, min_value=1, max_value=outside_links.MAX_DAYS)
    revoke = forms.UUIDField(required=False)
    private = forms.BooleanField(required=False)

    def apply(self, session: Session, actor: Member) -> str | None:
        """Returns a new outside link, if one was asked for."""
        given = self.cleaned_data
        kind, _, reference = given["audience"].partition(":")
        if kind == "member":
            sharing.share_session(session, actor=actor, member=access_member(actor, reference))
        elif kind == "team":
            sharing.share_session(session, actor=actor, team=access_team(actor, reference))
        elif kind == "organization":
            sharing.share_session(session, actor=actor)
        elif given["unshare"]:
            sharing.unshare_session(session, given["unshare"], actor=actor)
        elif given["revoke"]:
            outside_links.revoke_link(session, given["revoke"], actor=actor)
        elif given["private"]:
            sharing.make_private(session, actor=actor)
        elif given["link_days"]:
            return outside_links.create_link(session, actor=actor, days=given["link_days"])[1]
        else:
            raise Problem("Choose whom to share with.")
        return None


@page
def share_panel(request: HttpRequest, viewer: Member, session_id: UUID) -> HttpResponse:
    session = access_session(viewer, session_id).root
    require_owner(viewer, session)
    form, new_link = ChangeForm(request.POST or None), None
    if form.is_valid():
        with problems_on(form):
            new_link = form.apply(session, viewer)
    found = readers.readers_of(session, actor=viewer)
    context = {
        "session": session,
        "form": form,
        "reach": readers.describe_reach(session),
        "shares": [(each, readers.in_force(each, session)) for each in sharing.shares_of(session)],
        "links": list(outside_links.open_links(session)),
        "links_in_force": readers.links_in_force(session),
        "new_link": new_link,
        "readers": found[:READERS_SHOWN],
        "reader_count": len(found),
        "people": members_beside(viewer).exclude(id=viewer.id).order_by("user__email"),
        "teams": viewer.organization.teams.order_by("name"),
    }
    template = "share" if is_fragment(request) else "share_page"
    response = render(request, f"dashboard/session/{template}.html", context)
    if form.is_bound:
        response["HX-Trigger"] = "session-grew"  # The page then refreshes its own summary.
    return response


urlpatterns = [path("sessions/<uuid:session_id>/share", share_panel, name="share_panel")]
