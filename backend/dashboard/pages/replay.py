"""Replay: what compression would have saved, and hidden."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from backend.accounts.models import Member
from backend.archive.projects import visible_projects
from backend.dashboard import charts, formats
from backend.dashboard.shell import page
from backend.insights.replay import eligibility, profiling, questions
from backend.insights.replay.category import CATEGORIES
from backend.insights.replay.eligibility import Filters, Funnel
from backend.insights.replay.report import Report
from backend.transcripts.parsing import CLIENTS

PERIODS = {7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days", 36_500: "All time"}
REASONS = {
    "processing_failed": "Could not be processed",
    "finished_or_idle": f"Active in the last {eligibility.IDLE_MINUTES} minutes",
    eligibility.STILL_PROCESSING: "Still being processed",
    "min_turns": f"Under {profiling.MIN_TURNS} turns",
    "min_tool_calls": f"Under {profiling.MIN_TOOL_CALLS} tool calls",
    "min_tool_result_tokens": f"Under {profiling.MIN_RESULT_TOKENS:,} tool-result tokens",
    "limit": f"Beyond the newest {eligibility.DEFAULT_LIMIT}",
}


class FilterForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Period", choices=list(PERIODS.items()), coerce=int, required=False
    )
    source = forms.ChoiceField(
        label="Assistant",
        choices=[("", "All"), *((name, formats.client_name(name)) for name in CLIENTS)],
        required=False,
    )
    project = forms.ChoiceField(required=False)
    session_category = forms.ChoiceField(
        label="Kind of work",
        choices=[("", "All"), *((name, name.title()) for name in CATEGORIES)],
        required=False,
    )
    model_family = forms.CharField(label="Model", max_length=100, required=False)

    def __init__(self, viewer: Member, chosen: dict[str, Any]) -> None:
        super().__init__({"days": eligibility.DEFAULT_DAYS} | chosen)
        names = visible_projects(viewer).order_by("name").values_list("name", "name")
        self.fields["project"] = forms.ChoiceField(choices=[("", "All"), *names], required=False)


@page
def replay(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = FilterForm(viewer, request.GET.dict())
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        filters = Filters(**{name: value for name, value in form.cleaned_data.items() if value})
        selection = eligibility.select_window(viewer, filters)
        reports = questions.run(viewer, selection, questions.EACH_THEN_ALL, examples=True)
        context |= {"report": reports[-1], "funnel": _funnel(selection.funnel)}
        if "reduction" in reports[-1]:
            context |= _findings(reports)
    return render(request, "dashboard/replay.html", context)


def _funnel(funnel: Funnel) -> str:
    excluded = funnel["excluded"]
    steps = [(reason, excluded[name]) for name, reason in REASONS.items() if name in excluded]
    rows = [("Considered", funnel["considered"]), *steps, ("Eligible", funnel["eligible"])]
    return charts.ranking(rows, formats.number, colour="Sessions")


def _findings(reports: list[Report]) -> dict[str, Any]:
    live = [max(report["live"]["pct"], 0) for report in reports]
    rest = [max(report["reduction"]["pct"], 0) for report in reports]
    whole = reports[-1]
    return {
        "verdict": whole["verdict"].replace("_", " ").capitalize(),
        "comparison": charts.bars(
            "Share of tool-result tokens removed",
            [*(report["mechanisms"][0].rpartition("_")[2] for report in reports[:-1]), "all three"],
            [
                charts.Series("Live today", live),
                charts.Series(
                    "Not yet live",
                    [max(total - now, 0) for total, now in zip(rest, live, strict=True)],
                ),
            ],
            formats.percent,
        ),
        "breakdowns": [
            ("Mechanism", whole["by_mechanism"]),
            ("Assistant", whole["by_client"]),
            ("Command", whole["by_command"]),
            ("File", whole["by_file"]),
        ],
    }


urlpatterns = [path("replay", replay, name="replay")]
