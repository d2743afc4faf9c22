"""Sharing switches, project defaults and redaction patterns. Every member can see them."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts.models import Member, OnRemoval
from backend.accounts.organizations import change_organization
from backend.accounts.teams import access_team
from backend.archive import sharing_defaults
from backend.archive.models.sharing import Reach
from backend.archive.projects import visible_projects
from backend.common.paging import page_of
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page, page, problems_on

SUGGESTED_PROJECTS = 200


class SwitchesForm(forms.Form):
    allow_team_sharing = forms.BooleanField(label="Allow sharing with teams", required=False)
    allow_organization_sharing = forms.BooleanField(
        label="Allow sharing with the whole organization", required=False
    )
    allow_outside_links = forms.BooleanField(label="Allow outside links", required=False)
    allow_private_reading = forms.BooleanField(
        label="Let admins and leads read private sessions",
        help_text="Leads only those of their teams, and never encrypted ones. Reads are audited.",
        required=False,
    )
    on_removal = forms.ChoiceField(
        label="A removed member's private sessions are",
        choices={OnRemoval.SEAL: "Sealed: kept, but readable by nobody", OnRemoval.ERASE: "Erased"},
    )


class DefaultForm(forms.Form):
    project_name = forms.CharField(
        label="Project",
        help_text="Its name, or its git remote.",
        max_length=1000,
        widget=forms.TextInput({"list": "projects", "autocomplete": "off"}),
    )
    reach = forms.ChoiceField(label="Share new sessions with", initial=Reach.TEAM)
    for_everyone = forms.BooleanField(
        label="For every member who has no default of their own", required=False
    )

    def __init__(self, request: HttpRequest, viewer: Member) -> None:
        super().__init__(request.POST or None)
        self.fields["reach"].choices = {  # type: ignore[attr-defined]
            Reach.PRIVATE: "Nobody",
            Reach.TEAM: "The owner's teams",
            Reach.ORG: "The whole organization",
            "Teams": {team.id: team.name for team in viewer.organization.teams.order_by("name")},
        }
        if not viewer.is_admin:
            del self.fields["for_everyone"]


@page
def sharing(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = DefaultForm(request, viewer)
    if form.is_valid():
        given = form.cleaned_data
        with problems_on(form):
            if given["reach"] not in Reach.values:
                given |= {"reach": Reach.TEAM, "team": access_team(viewer, given["reach"])}
            sharing_defaults.set_default(**given, actor=viewer)
            messages.success(request, "Saved, for sessions that begin from now on.")
            return redirect("sharing")
    switches = SwitchesForm(initial=vars(viewer.organization))
    for field in switches.fields.values():
        field.disabled = not viewer.is_admin
    defaults, cursor = sharing_defaults.defaults_for(viewer), request.GET.get("cursor", "")
    context = {
        "switches": switches,
        "form": form,
        "defaults": page_of(defaults, "-since", "id", cursor=cursor),
        "projects": visible_projects(viewer).order_by("name")[:SUGGESTED_PROJECTS],
    }
    return render(request, "dashboard/settings/sharing.html", context)


@require_POST
@admin_page
def set_switches(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = SwitchesForm(request.POST)
    if form.is_valid():
        change_organization(actor=viewer, **form.cleaned_data)
        messages.success(request, "Saved, and in force now.")
    else:
        messages.error(request, "Nothing was saved: the form was incomplete.")
    return redirect("sharing")


@require_POST
@page
def clear_default(request: HttpRequest, viewer: Member, default_id: UUID) -> HttpResponse:
    sharing_defaults.clear_default(default_id, actor=viewer)
    messages.success(request, "The default is cleared. What it shared stays shared.")
    return redirect("sharing")


class PatternsForm(forms.Form):
    patterns = forms.CharField(
        label="Patterns, one a line",
        help_text="Regular expressions in RE2 syntax, such as ACME-[0-9]{8}.",
        required=False,
        widget=forms.Textarea({"rows": 8, "spellcheck": "false"}),
    )


@page
def redaction(request: HttpRequest, viewer: Member) -> HttpResponse:
    initial = {"patterns": "\n".join(viewer.organization.redaction_patterns)}
    form = PatternsForm(request.POST or None, initial=initial)
    form.fields["patterns"].widget.attrs["readonly"] = not viewer.is_admin
    if form.is_valid():
        lines = form.cleaned_data["patterns"].lstrip("\ufeff").splitlines()
        with problems_on(form):
            patterns = [line.strip() for line in lines if line.strip()]
            change_organization(actor=viewer, redaction_patterns=patterns)
            messages.success(request, "Saved, for everything uploaded from now on.")
            return redirect("redaction")
    return render(request, "dashboard/settings/redaction.html", {"form": form})


settings_tabs = [Tab("Sharing", "sharing", 50), Tab("Redaction", "redaction", 60)]
urlpatterns = [
    path("settings/sharing", sharing, name="sharing"),
    path("settings/sharing/switches", set_switches, name="set_switches"),
    path("settings/sharing/<uuid:default_id>/clear", clear_default, name="clear_default"),
    path("settings/redaction", redaction, name="redaction"),
]
