from typing import TypedDict
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts import teams
from backend.accounts.api.access import MemberView
from backend.accounts.people import access_member
from backend.common.paging import PageQuery, page_of
from backend.common.rest import Input, documented


class TeamRow(TypedDict):
    id: UUID
    name: str


class Teams(TypedDict):
    teams: list[TeamRow]
    next_cursor: str | None


class TeamName(Input):
    name = serializers.CharField(max_length=200)


class TeamsView(MemberView):
    @documented(returns=Teams, query=PageQuery)
    def get(self, request: Request) -> Response:
        """The organization's teams. `GET members?team=` lists who is in one."""
        query = PageQuery.check(request.query_params)
        page = page_of(self.viewer.organization.teams.all(), "name", **query)
        rows = [TeamRow(id=team.id, name=team.name) for team in page.rows]
        return Response(Teams(teams=rows, next_cursor=page.next_cursor))

    @documented(returns=TeamRow, body=TeamName, status=201)
    def post(self, request: Request) -> Response:
        """Adds a team."""
        team = teams.create_team(TeamName.check(request.data)["name"], actor=self.viewer)
        return Response(TeamRow(id=team.id, name=team.name), status=201)


class TeamView(MemberView):
    @documented(returns=TeamRow, body=TeamName)
    def patch(self, request: Request, team_id: str) -> Response:
        """Renames a team. The path takes an id or a name."""
        team = teams.access_team(self.viewer, team_id)
        teams.rename_team(team, TeamName.check(request.data)["name"], actor=self.viewer)
        return Response(TeamRow(id=team.id, name=team.name))

    @documented(status=204)
    def delete(self, request: Request, team_id: str) -> Response:
        """Deletes a team, and ends what was shared with it."""
        teams.delete_team(teams.access_team(self.viewer, team_id), actor=self.viewer)
        return Response(status=204)


class TeamMemberView(MemberView):
    @documented(status=204)
    def put(self, request: Request, team_id: str, member_id: str) -> Response:
        """Puts a member in a team."""
        return self._set(team_id, member_id, True)

    @documented(status=204)
    def delete(self, request: Request, team_id: str, member_id: str) -> Response:
        """Takes a member out of a team."""
        return self._set(team_id, member_id, False)

    def _set(self, team_id: str, member_id: str, belongs: bool) -> Response:
        team = teams.access_team(self.viewer, team_id)
        member = access_member(self.viewer, member_id)
        teams.set_team_membership(team, member, belongs, actor=self.viewer)
        return Response(status=204)
