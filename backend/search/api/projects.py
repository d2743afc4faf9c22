from typing import TypedDict

from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.common.paging import PageQuery
from backend.common.rest import Input, documented
from backend.search.api import inputs
from backend.search.projects import ProjectRow, list_projects, merge_project


class ProjectsQuery(inputs.Scoped, PageQuery):
    pass


class Projects(TypedDict):
    projects: list[ProjectRow]
    next_cursor: str | None


class ProjectsView(MemberView):
    @documented(returns=Projects, query=ProjectsQuery)
    def get(self, request: Request) -> Response:
        """The projects of the sessions that you can see, the most recently active first."""
        projects, cursor = list_projects(self.viewer, **ProjectsQuery.check(request.query_params))
        return Response(Projects(projects=projects, next_cursor=cursor))


class Merge(Input):
    name = inputs.Typed(required=True)
    into = inputs.Typed(required=True)


class Merged(TypedDict):
    name: str


class MergeView(MemberView):
    @documented(returns=Merged, body=Merge)
    def post(self, request: Request) -> Response:
        """For admins: files a renamed project's sessions, past and future, under another."""
        project = merge_project(**Merge.check(request.data), actor=self.viewer)
        return Response(Merged(name=project.name))
