from datetime import datetime
from typing import TypedDict
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts import invitations
from backend.accounts.api.access import MemberView
from backend.accounts.models import Invitation, Member, Role
from backend.accounts.people import access_member, members_beside, set_role
from backend.accounts.services import create_service
from backend.accounts.teams import access_team
from backend.common.paging import PageQuery, page_of
from backend.common.rest import Input, documented


class MemberRow(TypedDict):
    id: UUID
    email: str
    name: str
    role: str
    teams: list[str]
    is_service: bool
    joined_at: datetime


def _row(member: Member) -> MemberRow:
    return MemberRow(
        id=member.id,
        email=member.user.email,
        name=member.user.name,
        role=member.role,
        teams=sorted(team.name for team in member.teams.all()),
        is_service=member.is_service,
        joined_at=member.joined_at,
    )


class Members(TypedDict):
    members: list[MemberRow]
    next_cursor: str | None


class MembersQuery(PageQuery):
    role = serializers.ChoiceField(Role.values, required=False)
    team = serializers.CharField(required=False, max_length=200)


class MembersView(MemberView):
    @documented(returns=Members, query=MembersQuery)
    def get(self, request: Request) -> Response:
        """The organization's people and service accounts."""
        query = MembersQuery.check(request.query_params)
        members = members_beside(self.viewer).prefetch_related("teams")
        if role := query.pop("role", None):
            members = members.filter(role=role)
        if team := query.pop("team", None):
            members = members.filter(teams=access_team(self.viewer, team))
        page = page_of(members, "joined_at", "id", **query)
        return Response(Members(members=list(map(_row, page.rows)), next_cursor=page.next_cursor))


class NewRole(Input):
    role = serializers.ChoiceField(Role.values)


class MemberRoleView(MemberView):
    @documented(returns=MemberRow, body=NewRole)
    def patch(self, request: Request, member_id: str) -> Response:
        """Changes a role. The path takes an id or an email address."""
        member = access_member(self.viewer, member_id)
        set_role(member, NewRole.check(request.data)["role"], actor=self.viewer)
        return Response(_row(member))


class NewService(Input):
    name = serializers.CharField(max_length=200)
    team = serializers.CharField(max_length=200)


class ServicesView(MemberView):
    @documented(returns=MemberRow, body=NewService, status=201)
    def post(self, request: Request) -> Response:
        """Adds a team's service account. Give it a key with `POST keys`."""
        body = NewService.check(request.data)
        team = access_team(self.viewer, body["team"])
        return Response(_row(create_service(body["name"], team, actor=self.viewer)), status=201)


class InvitationRow(TypedDict):
    id: UUID
    email: str | None
    role: str
    team: str | None
    expires_at: datetime


def _invitation_row(invitation: Invitation) -> InvitationRow:
    return InvitationRow(
        id=invitation.id,
        email=invitation.email or None,
        role=invitation.role,
        team=invitation.team.name if invitation.team else None,
        expires_at=invitation.expires_at,
    )


class Invitations(TypedDict):
    invitations: list[InvitationRow]
    next_cursor: str | None


class NewInvitation(Input):
    email = serializers.CharField(
        required=False, max_length=254, help_text="Without it, whoever has the link."
    )
    role = serializers.ChoiceField(Role.values, default=Role.MEMBER.value)
    team = serializers.CharField(required=False, max_length=200)


class CreatedInvitation(InvitationRow):
    url: str
    emailed: bool


class InvitationsView(MemberView):
    @documented(returns=Invitations, query=PageQuery)
    def get(self, request: Request) -> Response:
        """Open invitations, for admins."""
        pending = invitations.pending_invitations(self.viewer)
        page = page_of(pending, "-created_at", "id", **PageQuery.check(request.query_params))
        rows = list(map(_invitation_row, page.rows))
        return Response(Invitations(invitations=rows, next_cursor=page.next_cursor))

    @documented(returns=CreatedInvitation, body=NewInvitation, status=201)
    def post(self, request: Request) -> Response:
        """Invites one person. Unless `emailed`, pass on `url`, which is shown only now."""
        body = NewInvitation.check(request.data)
        if "team" in body:
            body["team"] = access_team(self.viewer, body["team"])
        invited = invitations.invite(**body, actor=self.viewer)
        row = _invitation_row(invited.invitation)
        return Response(CreatedInvitation(**row, url=invited.link, emailed=invited.emailed), 201)


class InvitationView(MemberView):
    @documented(status=204)
    def delete(self, request: Request, invitation_id: UUID) -> Response:
        """Withdraws an invitation."""
        invitations.withdraw_invitation(invitation_id, actor=self.viewer)
        return Response(status=204)
