from datetime import UTC, date, datetime, time
from typing import Any, TypedDict

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope
from backend.archive.projects import access_projects, project_at
from backend.common.errors import Problem
from backend.common.rest import Input, documented
from backend.insights.signals import viewing
from backend.insights.signals.models import State


class SignalsQuery(Input):
    project_name = serializers.CharField(default="", allow_blank=True, max_length=300)
    state = serializers.ChoiceField(State.values, default=State.OPEN.value)
    date_to = serializers.DateField(default=None, help_text="The last day of a past window (UTC).")
    days = serializers.IntegerField(default=None, min_value=1, max_value=viewing.WINDOW_MAX_DAYS)
    limit = serializers.IntegerField(default=50, min_value=1, max_value=500)

    def validate_date_to(self, day: date | None) -> date | None:
        if day and day.year < 2000:
            raise Problem("date_to must be in 2000 or later.")
        return day


class SignalsHere(SignalsQuery):
    labels = serializers.DictField(default=dict, help_text="A folder's, in place of a name.")


class Signals(TypedDict):
    signals: list[viewing.SignalRow]
    total: int
    note: str


class SignalsView(MemberView):
    scopes = (KeyScope.READ,)

    @documented(returns=Signals, query=SignalsQuery)
    def get(self, request: Request) -> Response:
        """Findings in the sessions that the caller may read, the largest first."""
        return self._answer(SignalsQuery.check(request.query_params))

    @documented(returns=Signals, body=SignalsHere)
    def post(self, request: Request) -> Response:
        """The same, for the project of a folder. It changes nothing."""
        return self._answer(SignalsHere.check(request.data))

    def _answer(self, asked: dict[str, Any]) -> Response:
        projects = None
        if asked["project_name"]:
            projects = access_projects(self.viewer, asked["project_name"])
        elif asked.get("labels"):
            projects = list(filter(None, [project_at(self.viewer, asked["labels"])]))
        end = asked["date_to"] and datetime.combine(asked["date_to"], time.max, UTC)
        outlook = viewing.outlook(self.viewer, projects=projects, end=end, days=asked["days"])
        rows = outlook.in_state(asked["state"])
        return Response(Signals(signals=rows[: asked["limit"]], total=len(rows), note=outlook.note))


class NewState(Input):
    state = serializers.ChoiceField(viewing.CHOSEN_STATES)


class SignalView(MemberView):
    @documented(body=NewState, status=204)
    def patch(self, request: Request, signal_id: str) -> Response:
        """Marks a signal as acted on or dismissed, or opens it again."""
        viewing.set_state(signal_id, NewState.check(request.data)["state"], actor=self.viewer)
        return Response(status=204)


urlpatterns = [
    path("signals", SignalsView.as_view()),
    path("signals/<str:signal_id>", SignalView.as_view()),
]
