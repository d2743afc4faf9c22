from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope, Member
from backend.archive.access import access_session, note_read
from backend.archive.models import Session
from backend.archive.parse import catch_up
from backend.archive.rows import session_link
from backend.common.rest import Input, documented
from backend.common.tokens import estimate_tokens
from backend.memory.documents.context import summarize_session
from backend.memory.documents.diffs import DEFAULT_LINES, MOST_LINES
from backend.memory.documents.handoff import handoff


class DiffOptions(Input):
    include_diffs = serializers.BooleanField(default=True)
    max_diff_lines = serializers.IntegerField(
        default=DEFAULT_LINES, min_value=0, max_value=MOST_LINES
    )


class SummaryOptions(DiffOptions):
    force_regenerate = serializers.BooleanField(default=False)


class About(TypedDict):
    session_id: UUID
    token_estimate: int
    link: str


class Handoff(About):
    handoff_document: str


class SessionSummary(About):
    context_document: str
    made_by: str
    made_at: datetime
    cached: bool


def _up_to_now(viewer: Member, reference: str, how: str) -> Session:
    session = access_session(viewer, reference)
    catch_up(Session.objects.filter(root=session.root_id))
    note_read(viewer, session, how)
    return access_session(viewer, session.id)


def _diff_lines(options: dict[str, Any]) -> int:
    return int(options["max_diff_lines"]) if options["include_diffs"] else 0


def _about(session: Session, markdown: str) -> About:
    tokens = estimate_tokens(markdown)
    return About(session_id=session.id, token_estimate=tokens, link=session_link(session.id))


class HandoffView(MemberView):
    @documented(returns=Handoff, query=DiffOptions)
    def get(self, request: Request, session_id: str) -> Response:
        """What is needed to carry a session on, with its turn in progress."""
        options = DiffOptions.check(request.query_params)
        session = _up_to_now(self.viewer, session_id, "handoff")
        markdown = handoff(session, _diff_lines(options))
        return Response(Handoff(handoff_document=markdown, **_about(session, markdown)))


class SummaryView(MemberView):
    scopes = (KeyScope.READ,)

    @documented(returns=SessionSummary, body=SummaryOptions)
    def post(self, request: Request, session_id: str) -> Response:
        """The session as Markdown. It may call the organization's model."""
        options = SummaryOptions.check(request.data)
        session = _up_to_now(self.viewer, session_id, "summary")
        made = summarize_session(
            self.viewer, session, _diff_lines(options), force_regenerate=options["force_regenerate"]
        )
        return Response(
            SessionSummary(
                context_document=made.markdown,
                made_by=made.made_by,
                made_at=made.made_at,
                cached=made.cached,
                **_about(session, made.markdown),
            )
        )
