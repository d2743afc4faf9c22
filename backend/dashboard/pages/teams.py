"""Teams, their people and their service accounts."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from backend.accounts import teams
from backend.accounts.models import Member, Team
from backend.accounts.people import access_member, members_beside
from backend.accounts.services import create_service, teams_managed_by
from backend.common.errors import Problem
from backend.common.paging import page_of
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import page


@page
def list_teams(request: HttpRequest, viewer: Member) -> HttpResponse:
    if request.method == "POST":
        return redirect("team", teams.create_team(request.POST.get("name", ""), actor=viewer).id)
    counted = viewer.organization.teams.annotate(
        people=Count("members", filter=Q(members__is_service=False)),
        services=Count("members", filter=Q(members__is_service=True, members__removed_at=None)),
    )
    found = page_of(counted, "name", cursor=request.GET.get("cursor", ""))
    return render(request, "dashboard/settings/teams.html", {"teams": found})


@page
def show_team(request: HttpRequest, viewer: Member, team_id: UUID) -> HttpResponse:
    team = teams.access_team(viewer, team_id)
    if request.method == "POST":
        return _change(request, viewer, team)
    everyone = members_beside(viewer)
    cursor = request.GET.get("cursor", "")
    context = {
        "team": team,
        "members": page_of(everyone.filter(teams=team), "joined_at", "id", cursor=cursor),
        "others": everyone.filter(is_service=False).exclude(teams=team).order_by("user__email"),
        "manages_services": teams_managed_by(viewer).contains(team),
    }
    return render(request, "dashboard/settings/team.html", context)


def _change(request: HttpRequest, viewer: Member, team: Team) -> HttpResponse:
    name = request.POST.get("name", "")
    match request.POST.get("do"):
        case "add" | "remove" as change:
            member = access_member(viewer, request.POST.get("member", ""))
            teams.set_team_membership(team, member, change == "add", actor=viewer)
        case "rename":
            teams.rename_team(team, name, actor=viewer)
        case "add_service":
            service = create_service(name, team, actor=viewer)
            messages.success(request, f"Now make a key for {service}.")
            return redirect(f"/settings/keys?service={service.id}")
        case "delete":
            teams.delete_team(team, actor=viewer)
            messages.success(request, f"The team {team} is deleted.")
            return redirect("teams")
        case _:
            raise Problem("That form asked for nothing. Reload the page and try again.")
    return redirect("team", team.id)


settings_tabs = [Tab("Teams", "teams", 40)]
urlpatterns = [
    path("settings/teams", list_teams, name="teams"),
    path("settings/teams/<uuid:team_id>", show_team, name="team"),
]
