"""Replay's routes. One that is still running answers 202: send it again to pick it up."""

from datetime import UTC, date, datetime, time
from typing import Any, NotRequired, TypedDict

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope, Member
from backend.archive.access import access_session
from backend.archive.visibility import SCOPES
from backend.common.rest import Input, documented
from backend.insights.replay import eligibility, questions
from backend.insights.replay.category import CATEGORIES
from backend.insights.replay.eligibility import Constraint, Filters, Funnel, Selection
from backend.insights.replay.policy import PolicyView
from backend.insights.replay.report import Report, Steps
from backend.transcripts.parsing import CLIENTS
from hooks_installer.compression import MECHANISMS, is_marker

MAX_DAYS = 36_500
MAX_CONFIGS = 7  # Every combination.


class DayOrTime(serializers.CharField):
    def __init__(self, time_of_day: time) -> None:
        super().__init__(required=False, max_length=40, help_text="An ISO date or time; UTC.")
        self.time_of_day = time_of_day

    def run_validation(self, *data: Any, **named: Any) -> Any:
        text = super().run_validation(*data, **named)
        try:
            if len(text) <= len("2026-01-31"):
                moment = datetime.combine(date.fromisoformat(text), self.time_of_day)
            else:
                moment = datetime.fromisoformat(text)
        except ValueError:
            raise serializers.ValidationError("Give a date such as 2026-01-31.") from None
        if not 1970 <= moment.year < 9000:
            raise serializers.ValidationError("Give a year from 1970 to 8999.")
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _mechanisms(**options: Any) -> serializers.ListField:
    choice = serializers.ChoiceField(
        MECHANISMS, error_messages={"invalid_choice": f"Choose from {', '.join(MECHANISMS)}."}
    )
    return serializers.ListField(child=choice, min_length=1, max_length=10, **options)


class WindowInput(Input):
    days = serializers.IntegerField(required=False, min_value=1, max_value=MAX_DAYS)
    date_from = DayOrTime(time.min)
    date_to = DayOrTime(time.max)
    source = serializers.ChoiceField(CLIENTS, required=False)  # type: ignore[assignment]
    model_family = serializers.CharField(required=False, max_length=100)
    project = serializers.CharField(required=False, max_length=300)
    session_category = serializers.ChoiceField(CATEGORIES, required=False)
    scope = serializers.ChoiceField(SCOPES, required=False)
    limit = serializers.IntegerField(required=False, min_value=1, max_value=eligibility.MAX_LIMIT)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if {"date_from", "date_to"} <= attrs.keys() and attrs["date_from"] > attrs["date_to"]:
            raise serializers.ValidationError("date_from is after date_to.")
        return attrs


class EligibilityInput(WindowInput):
    session_id = serializers.CharField(required=False, max_length=200)


class SessionInput(Input):
    session_id = serializers.CharField(max_length=200)
    mechanisms = _mechanisms(default=None)
    examples = serializers.BooleanField(default=False)


class CorpusInput(WindowInput):
    mechanisms = _mechanisms(default=None)
    examples = serializers.BooleanField(default=False)


class CompareInput(WindowInput):
    configs = serializers.ListField(
        child=_mechanisms(), default=None, min_length=1, max_length=MAX_CONFIGS
    )


class Eligibility(TypedDict):
    eligible: bool
    eligibility: Funnel
    verdict: NotRequired[str]
    message: NotRequired[str]
    failing_constraint: NotRequired[Constraint]


class Comparison(TypedDict):
    verdict: str  # That of the configuration that removes most.
    eligibility: Funnel
    configs: list[Report]
    progress: NotRequired[Steps]
    failing_constraint: NotRequired[Constraint]


class Original(TypedDict):
    content: str


def _select(viewer: Member, arguments: dict[str, Any]) -> Selection:
    if "session_id" in arguments:
        return eligibility.select_session(access_session(viewer, arguments["session_id"]))
    return eligibility.select_window(viewer, Filters(**arguments))


def _answer(body: Report | Comparison) -> Response:
    return Response(body, status=202 if body["verdict"] == questions.RUNNING else 200)


class EligibilityView(MemberView):
    @documented(returns=Eligibility, query=EligibilityInput)
    def get(self, request: Request) -> Response:
        """Whether a session, or a window of them, holds enough to replay."""
        selection = _select(self.viewer, EligibilityInput.check(request.query_params))
        answer = Eligibility(eligible=selection.failing is None, eligibility=selection.funnel)
        if failing := selection.failing:
            answer["verdict"] = questions.INSUFFICIENT
            answer["message"] = questions.refusal_message(failing)
            answer["failing_constraint"] = failing
        return Response(answer)


class ReplayView(MemberView):
    scopes = (KeyScope.READ,)

    def replay(self, arguments: dict[str, Any]) -> Response:
        config = questions.config_of(arguments.pop("mechanisms"))
        examples = arguments.pop("examples")
        selection = _select(self.viewer, arguments)
        return _answer(questions.run(self.viewer, selection, [config], examples=examples)[0])


class SessionView(ReplayView):
    @documented(returns=Report, body=SessionInput)
    def post(self, request: Request) -> Response:
        """Replays one session with its sub-agents. Answers 202 until the result is ready."""
        return self.replay(SessionInput.check(request.data))


class CorpusView(ReplayView):
    @documented(returns=Report, body=CorpusInput)
    def post(self, request: Request) -> Response:
        """Replays a window of sessions. Answers 202 until the result is ready."""
        return self.replay(CorpusInput.check(request.data))


class CompareView(ReplayView):
    @documented(returns=Comparison, body=CompareInput)
    def post(self, request: Request) -> Response:
        """Replays each configuration on the same sessions. Answers 202 until all are ready."""
        arguments = CompareInput.check(request.data)
        configs = list(
            map(questions.config_of, arguments.pop("configs") or questions.EACH_THEN_ALL)
        )
        reports = questions.run(self.viewer, _select(self.viewer, arguments), configs)
        best = max(reports, key=lambda one: one["reduction"]["pct"] if "reduction" in one else 0)
        answer = Comparison(
            verdict=best["verdict"], eligibility=best["eligibility"], configs=reports
        )
        if "progress" in best:
            answer["progress"] = best["progress"]
        if "failing_constraint" in best:
            answer["failing_constraint"] = best["failing_constraint"]
        return _answer(answer)


class OriginalView(MemberView):
    @documented(returns=Original)
    def get(self, request: Request, marker: str) -> Response:
        """The whole of a tool result that a hook shortened."""
        known = marker if is_marker(marker) else ""
        return Response(Original(content=questions.original_of(self.viewer, known)))


urlpatterns = [
    path("replay/eligibility", EligibilityView.as_view()),
    path("replay/session", SessionView.as_view()),
    path("replay/corpus", CorpusView.as_view()),
    path("replay/compare", CompareView.as_view()),
    path("compression/originals/<str:marker>", OriginalView.as_view()),
    path("compression/policy", PolicyView.as_view()),
]
