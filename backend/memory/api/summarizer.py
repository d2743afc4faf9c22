from dataclasses import asdict
from typing import TypedDict
from uuid import UUID

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import Member
from backend.archive import work
from backend.archive.access import access_session, note_read, require_owner
from backend.archive.models import Session
from backend.archive.parse import PARSE
from backend.common.errors import Conflict
from backend.common.rest import Input, documented
from backend.common.tokens import estimate_tokens
from backend.memory.dag.fold import FOLD
from backend.memory.summarizers import rewriting
from backend.memory.summarizers.choosing import CAP_MAX_TOKENS, choose_summarizer
from backend.memory.summarizers.options import (
    PROCESS_PROVIDERS,
    Options,
    missing_setting,
    options_for,
)
from backend.memory.summarizers.prompts import ANSWER_MAX_CHARS
from backend.memory.summarizers.providers import Answer


class Summarizer(TypedDict):
    provider: str
    model: str
    automatic: bool
    max_output_tokens: int
    missing_setting: str


class Choice(Input):
    provider = serializers.ChoiceField(settings.SUMMARY_PROVIDERS, default="", allow_blank=True)
    model = serializers.CharField(default="", allow_blank=True, max_length=200)
    automatic = serializers.BooleanField(default=None, allow_null=True)
    max_output_tokens = serializers.IntegerField(
        default=None, allow_null=True, min_value=0, max_value=CAP_MAX_TOKENS
    )


class SummarizerView(MemberView):
    @documented(returns=Summarizer)
    def get(self, request: Request) -> Response:
        """What writes this organization's summaries."""
        options = options_for(self.viewer.organization_id)
        return Response(asdict(options) | {"missing_setting": missing_setting(options.provider)})

    @documented(returns=Summarizer, body=Choice)
    def put(self, request: Request) -> Response:
        """An admin's overrides. Whatever is left out follows the server."""
        choose_summarizer(actor=self.viewer, **Choice.check(request.data))
        return self.get(request)


class Claim(Input):
    session_id = serializers.CharField(default="", allow_blank=True, max_length=200)
    until_ended = serializers.BooleanField(default=False)


class Job(TypedDict):
    lease: UUID
    session_id: UUID
    summary_id: str
    instructions: str
    text: str


class Claimed(TypedDict):
    job: Job | None
    folding: bool


def _process_options(viewer: Member) -> Options:
    options = options_for(viewer.organization_id)
    if options.provider not in PROCESS_PROVIDERS:
        raise Conflict(
            f"This organization's summarizer is {options.provider}, which needs no laptop.",
            code="not_a_process_provider",
        )
    return options


class JobsView(MemberView):
    @documented(returns=Claimed, body=Claim)
    def post(self, request: Request) -> Response:
        """Claims one of the caller's summaries. `folding` says that a named session has more."""
        claim = Claim.check(request.data)
        options = _process_options(self.viewer)
        claimed = Claimed(job=None, folding=False)
        sessions = Session.objects.visible_to(self.viewer, "mine")
        if claim["session_id"]:
            session = access_session(self.viewer, claim["session_id"])
            require_owner(self.viewer, session)
            sessions = sessions.filter(id=session.id)
            owed = work.pending().filter(session=session, stage__in=(PARSE.name, FOLD.name))
            claimed["folding"] = (claim["until_ended"] and not session.ended) or owed.exists()
        if not claim["session_id"] or claim["until_ended"]:
            sessions = sessions.filter(key=None)  # An encrypted one must be asked for by name.
        if task := rewriting.claim_task(sessions, options):
            note_read(self.viewer, task.summary.session, "summarizer")
            claimed["job"] = Job(
                lease=task.lease,
                session_id=task.summary.session_id,
                summary_id=task.summary.id,
                instructions=task.prompt.instructions,
                text=task.prompt.text,
            )
        return Response(claimed)


class Result(Input):
    lease = serializers.UUIDField()
    text = serializers.CharField(default="", allow_blank=True, max_length=ANSWER_MAX_CHARS)


class Settled(TypedDict):
    accepted: bool


class ResultView(MemberView):
    @documented(returns=Settled, body=Result)
    def post(self, request: Request, session_id: str) -> Response:
        """Hands in a claimed job. An empty text says that the program failed."""
        result = Result.check(request.data)
        session = access_session(self.viewer, session_id)
        require_owner(self.viewer, session)
        answer = Answer(result["text"], estimate_tokens(result["text"]))
        author = _process_options(self.viewer).author
        accepted = rewriting.settle_task(session, result["lease"], answer, author)
        return Response(Settled(accepted=accepted))
