"""Switching organization, and the way in to the settings."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts.models import Member
from backend.common.errors import NotFound
from backend.dashboard.navigation import tabs_for
from backend.dashboard.shell import choose_organization, memberships, page


@require_POST
@page
def switch_organization(request: HttpRequest, viewer: Member) -> HttpResponse:
    for member in memberships(request):
        if str(member.organization_id) == request.POST.get("organization"):
            choose_organization(request, member)
            return redirect("/")
    raise NotFound("You are not a member of that organization. Ask its admin for an invitation.")


@page
def first_settings_tab(request: HttpRequest, viewer: Member) -> HttpResponse:
    return redirect(tabs_for(viewer, request.path)[0].url)


urlpatterns = [
    path("switch-organization", switch_organization, name="switch_organization"),
    path("settings", first_settings_tab, name="settings"),
]
