from datetime import datetime
from typing import TypedDict
from uuid import UUID

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import Member
from backend.accounts.people import access_member
from backend.accounts.teams import access_team
from backend.archive import outside_links, readers, sharing, sharing_defaults
from backend.archive.access import access_session
from backend.archive.models import OutsideLink, Session, SharingDefault
from backend.archive.models.sharing import Reach
from backend.common.errors import Problem
from backend.common.paging import PageQuery, page_of
from backend.common.rest import Input, documented


class ShareRow(TypedDict):
    id: int
    member: str | None
    team: str | None
    organization: bool
    in_force: bool


class LinkRow(TypedDict):
    id: UUID
    expires_at: datetime
    views: int
    in_force: bool


class ReaderRow(TypedDict):
    email: str
    reason: str


class Sharing(TypedDict):
    session_id: UUID
    summary: str
    shares: list[ShareRow]
    links: list[LinkRow]
    readers: list[ReaderRow]


def _link_row(link: OutsideLink, session: Session) -> LinkRow:
    in_force = readers.links_in_force(session)
    return LinkRow(id=link.id, expires_at=link.expires_at, views=link.view_count, in_force=in_force)


def _sharing(session: Session, actor: Member) -> Sharing:
    return Sharing(
        session_id=session.root_id,
        readers=[
            ReaderRow(email=str(reader.member), reason=reader.reason)
            for reader in readers.readers_of(session, actor=actor)
        ],
        summary=readers.describe_reach(session),
        shares=[
            ShareRow(
                id=share.id,
                member=str(share.member) if share.member else None,
                team=share.team.name if share.team else None,
                organization=not share.member and not share.team,
                in_force=readers.in_force(share, session),
            )
            for share in sharing.shares_of(session)
        ],
        links=[_link_row(link, session) for link in outside_links.open_links(session)],
    )


class NewShare(Input):
    member = serializers.CharField(required=False, max_length=254, help_text="An email or id.")
    team = serializers.CharField(required=False, max_length=200, help_text="A name or id.")
    organization = serializers.BooleanField(required=False)


class SharesView(MemberView):
    @documented(returns=Sharing)
    def get(self, request: Request, session_id: str) -> Response:
        """Who can read a session of yours, and why."""
        return Response(_sharing(access_session(self.viewer, session_id), self.viewer))

    @documented(returns=Sharing, body=NewShare)
    def post(self, request: Request, session_id: str) -> Response:
        """Shares a session, read-only, with a member, a team or the organization."""
        session, body = access_session(self.viewer, session_id), NewShare.check(request.data)
        if sum(map(bool, body.values())) != 1:
            raise Problem("Give exactly one of member, team and organization.")
        sharing.share_session(
            session,
            actor=self.viewer,
            member=access_member(self.viewer, body["member"]) if "member" in body else None,
            team=access_team(self.viewer, body["team"]) if "team" in body else None,
        )
        return Response(_sharing(session, self.viewer))

    @documented(status=204)
    def delete(self, request: Request, session_id: str) -> Response:
        """Makes a session private: ends every share and outside link."""
        sharing.make_private(access_session(self.viewer, session_id), actor=self.viewer)
        return Response(status=204)


class ShareView(MemberView):
    @documented(status=204)
    def delete(self, request: Request, session_id: str, share_id: int) -> Response:
        """Ends one share."""
        session = access_session(self.viewer, session_id)
        sharing.unshare_session(session, share_id, actor=self.viewer)
        return Response(status=204)


class NewLink(Input):
    expires_in_days = serializers.IntegerField(
        default=outside_links.DEFAULT_DAYS, min_value=1, max_value=outside_links.MAX_DAYS
    )


class CreatedLink(LinkRow):
    url: str


class LinksView(MemberView):
    @documented(returns=CreatedLink, body=NewLink, status=201)
    def post(self, request: Request, session_id: str) -> Response:
        """Makes a link for someone who has no account. Its `url` is shown only now."""
        session = access_session(self.viewer, session_id)
        days = NewLink.check(request.data)["expires_in_days"]
        link, url = outside_links.create_link(session, actor=self.viewer, days=days)
        return Response(CreatedLink(**_link_row(link, session), url=url), status=201)


class LinkView(MemberView):
    @documented(status=204)
    def delete(self, request: Request, session_id: str, link_id: UUID) -> Response:
        """Revokes an outside link."""
        session = access_session(self.viewer, session_id)
        outside_links.revoke_link(session, link_id, actor=self.viewer)
        return Response(status=204)


class DefaultRow(TypedDict):
    id: UUID
    project_name: str
    reach: str
    team: str | None
    for_everyone: bool
    since: datetime


class Defaults(TypedDict):
    defaults: list[DefaultRow]
    next_cursor: str | None


def _default_row(default: SharingDefault) -> DefaultRow:
    return DefaultRow(
        id=default.id,
        project_name=default.project.name,
        reach=default.reach,
        team=default.team.name if default.team else None,
        for_everyone=default.owner_id is None,
        since=default.since,
    )


class NewDefault(Input):
    project_name = serializers.CharField(max_length=1000, help_text="Or its git remote.")
    reach = serializers.ChoiceField(Reach.values)
    team = serializers.CharField(
        required=False, max_length=200, help_text="Without it, each of the owner's teams."
    )
    for_everyone = serializers.BooleanField(default=False, help_text="For admins.")


class DefaultsView(MemberView):
    @documented(returns=Defaults, query=PageQuery)
    def get(self, request: Request) -> Response:
        """The defaults that apply to your new sessions. Your own beats an admin's."""
        defaults = sharing_defaults.defaults_for(self.viewer)
        page = page_of(defaults, "id", **PageQuery.check(request.query_params))
        rows = [_default_row(default) for default in page.rows]
        return Response(Defaults(defaults=rows, next_cursor=page.next_cursor))

    @documented(returns=DefaultRow, body=NewDefault)
    def post(self, request: Request) -> Response:
        """Sets how a project's sessions are shared, if they begin after now."""
        body = NewDefault.check(request.data)
        if "team" in body:
            body["team"] = access_team(self.viewer, body["team"])
        return Response(_default_row(sharing_defaults.set_default(**body, actor=self.viewer)))


class DefaultView(MemberView):
    @documented(status=204)
    def delete(self, request: Request, default_id: UUID) -> Response:
        """Clears a default. What it has shared stays shared."""
        sharing_defaults.clear_default(default_id, actor=self.viewer)
        return Response(status=204)


urlpatterns = [
    path("sessions/<str:session_id>/shares", SharesView.as_view()),
    path("sessions/<str:session_id>/shares/<int:share_id>", ShareView.as_view()),
    path("sessions/<str:session_id>/links", LinksView.as_view()),
    path("sessions/<str:session_id>/links/<uuid:link_id>", LinkView.as_view()),
    path("sharing-defaults", DefaultsView.as_view()),
    path("sharing-defaults/<uuid:default_id>", DefaultView.as_view()),
]
