from django.urls import path
from django.views.generic import TemplateView

from backend.accounts.api import keys, login_requests, me, members, organization, teams

urlpatterns = [
    path("docs", TemplateView.as_view(template_name="dashboard/api_docs.html")),
    path("me", me.MeView.as_view()),
    path("organization", organization.OrganizationView.as_view()),
    path("audit", organization.AuditView.as_view()),
    path("audit.csv", organization.AuditCsvView.as_view()),
    path("members", members.MembersView.as_view()),
    path("service-accounts", members.ServicesView.as_view()),
    path("invitations", members.InvitationsView.as_view()),
    path("invitations/<uuid:invitation_id>", members.InvitationView.as_view()),
    path("teams", teams.TeamsView.as_view()),
    path("teams/<str:team_id>", teams.TeamView.as_view()),
    path("teams/<str:team_id>/members/<str:member_id>", teams.TeamMemberView.as_view()),
    path("keys", keys.KeysView.as_view()),
    path("keys/<uuid:key_id>", keys.KeyView.as_view()),
    path("login-requests", login_requests.LoginRequestsView.as_view()),
    path("login-requests/claim", login_requests.ClaimView.as_view()),
]
