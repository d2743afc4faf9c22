"""Signals: findings, the largest first."""

from collections import Counter
from datetime import timedelta

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts.models import Member
from backend.archive.projects import access_projects
from backend.common.errors import Problem
from backend.dashboard import charts
from backend.dashboard.filters import DayField, Filters, start_of
from backend.dashboard.shell import page
from backend.insights.signals import viewing
from backend.insights.signals.models import State

PAGE_ROWS = 20


class SignalFilters(Filters):
    scope = client = date_from = None  # type: ignore[assignment]
    state = forms.ChoiceField(
        required=False, choices=[(s.value, s.value.replace("_", " ").capitalize()) for s in State]
    )
    date_to = DayField(label="Window ends", required=False)
    days = forms.IntegerField(required=False, min_value=1, max_value=viewing.WINDOW_MAX_DAYS)


@page
def signals(request: HttpRequest, viewer: Member) -> HttpResponse:
    filters = SignalFilters(viewer, request.GET)
    context: dict[str, object] = {"filters": filters}
    if filters.is_valid():
        asked = filters.cleaned_data
        outlook = viewing.outlook(
            viewer,
            projects=access_projects(viewer, asked["project"]) if asked["project"] else None,
            end=asked["date_to"]
            and start_of(asked["date_to"]) + timedelta(days=1, microseconds=-1),
            days=asked["days"],
        )
        rows = outlook.in_state(asked["state"] or State.OPEN)
        cursor = request.GET.get("cursor", "")
        start = int(cursor[:6]) if cursor.isdecimal() else 0
        tokens: Counter[str] = Counter()
        for row in rows:
            if savings := row["projected_savings"]:
                tokens[row["title"]] += savings["tokens_per_week"]
        context |= {
            "signals": rows[start : start + PAGE_ROWS],
            "next_cursor": str(start + PAGE_ROWS) if len(rows) > start + PAGE_ROWS else None,
            "chart": tokens and charts.ranking(tokens.most_common(), colour="tokens"),
            "note": outlook.note,
            "can_change": not asked["date_to"] and not asked["days"],
        }
    return render(request, "dashboard/signals.html", context)


@require_POST
@page
def change_state(request: HttpRequest, viewer: Member, signal_id: str) -> HttpResponse:
    if (state := request.POST.get("state", "")) not in viewing.CHOSEN_STATES:
        raise Problem(f"The state must be one of {', '.join(viewing.CHOSEN_STATES)}.")
    viewing.set_state(signal_id, state, actor=viewer)
    return redirect("signals")


urlpatterns = [
    path("signals", signals, name="signals"),
    path("signals/<str:signal_id>", change_state, name="change_signal"),
]
