"""Who is in the organization, and inviting more."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts import invitations
from backend.accounts.models import Member, Role, Team
from backend.accounts.organizations import change_organization
from backend.accounts.people import access_member, members_beside, set_role
from backend.archive.departure import remove_member
from backend.common.paging import page_of
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page, page, problems_on


class InvitationForm(forms.Form):
    email = forms.EmailField(required=False, help_text="Empty: a link for any one person.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MEMBER)
    team = forms.ModelChoiceField(Team.objects.none(), empty_label="None", required=False)

    def __init__(self, request: HttpRequest, viewer: Member) -> None:
        super().__init__(request.POST or None)
        self.fields["team"].queryset = viewer.organization.teams.order_by("name")  # type: ignore[attr-defined]


@page
def list_members(request: HttpRequest, viewer: Member) -> HttpResponse:
    form, invited, pending = InvitationForm(request, viewer), None, None
    if form.is_valid():
        with problems_on(form):
            invited = invitations.invite(**form.cleaned_data, actor=viewer)
    if viewer.is_admin:
        cursor = request.GET.get("invitations", "")
        pending = page_of(
            invitations.pending_invitations(viewer), "-created_at", "id", cursor=cursor
        )
    people = members_beside(viewer).filter(is_service=False).prefetch_related("teams")
    if query := request.GET.get("q", "").strip():
        people = people.filter(Q(user__email__icontains=query) | Q(user__name__icontains=query))
    context = {
        "members": page_of(people, "joined_at", "id", cursor=request.GET.get("cursor", "")),
        "roles": Role.choices,
        "form": form,
        "invited": invited,
        "pending": pending,
    }
    return render(request, "dashboard/settings/members.html", context)


@require_POST
@admin_page
def rename_organization(request: HttpRequest, viewer: Member) -> HttpResponse:
    change_organization(name=request.POST.get("name", ""), actor=viewer)
    messages.success(request, f"The organization is now called {viewer.organization}.")
    return redirect("members")


@require_POST
@admin_page
def change_role(request: HttpRequest, viewer: Member, member_id: UUID) -> HttpResponse:
    member = access_member(viewer, member_id)
    set_role(member, request.POST.get("role", ""), actor=viewer)
    messages.success(request, f"The role of {member} is now {member.role}.")
    return redirect("members")


@require_POST
@page
def remove(request: HttpRequest, viewer: Member, member_id: UUID) -> HttpResponse:
    member = access_member(viewer, member_id)
    remove_member(member, actor=viewer)
    messages.success(request, f"{member} is no longer in {viewer.organization}.")
    return redirect("/" if member == viewer else "teams" if member.is_service else "members")


@require_POST
@admin_page
def withdraw(request: HttpRequest, viewer: Member, invitation_id: UUID) -> HttpResponse:
    invitations.withdraw_invitation(invitation_id, actor=viewer)
    messages.success(request, "The invitation is withdrawn.")
    return redirect("members")


settings_tabs = [Tab("Members", "members", 30)]
urlpatterns = [
    path("settings/members", list_members, name="members"),
    path("settings/name", rename_organization, name="rename_organization"),
    path("settings/members/<uuid:member_id>/role", change_role, name="change_role"),
    path("settings/members/<uuid:member_id>/remove", remove, name="remove_member"),
    path("settings/invitations/<uuid:invitation_id>/withdraw", withdraw, name="withdraw"),
]
