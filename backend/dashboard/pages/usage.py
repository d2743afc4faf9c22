"""Usage: charts first, a table under them; and an organization's own prices."""

from collections import Counter, defaultdict
from datetime import date
from typing import cast

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.safestring import SafeString

from backend.accounts.models import Member
from backend.dashboard import charts, formats
from backend.dashboard.filters import Filters
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import admin_page, page, problems_on
from backend.insights.usage import prices
from backend.insights.usage.models import Price
from backend.insights.usage.report import GROUPINGS, Grouping, Report, csv_response
from backend.insights.usage.totals import KINDS

PAGE_ROWS = 50
SERIES_MAX = 6
# Past this many days, a bar is a week.
DAILY_BARS_MAX = 92


class UsageFilters(Filters):
    client = None  # type: ignore[assignment]
    by = forms.ChoiceField(
        required=False,
        choices=[
            (name, name.capitalize()) for name in ("model", *(g for g in GROUPINGS if g != "model"))
        ],
    )


@page
def usage(request: HttpRequest, viewer: Member) -> HttpResponse:
    filters = UsageFilters(viewer, request.GET)
    context: dict[str, object] = {"filters": filters}
    if filters.is_valid():
        with problems_on(filters):
            asked = filters.cleaned_data
            grouping = cast(Grouping, asked["by"] or "model")
            report = Report(
                viewer,
                date_from=asked["date_from"],
                date_to=asked["date_to"],
                scope=asked["scope"] or None,
                project_name=asked["project"],
            )
            if "csv" in request.GET:
                return csv_response(report, grouping)
            rows, cursor = report.rows(grouping), request.GET.get("cursor", "")
            start = int(cursor[:6]) if cursor.isdecimal() else 0
            context |= {
                "report": report,
                "grouping": grouping,
                "rows": rows[start : start + PAGE_ROWS],
                "next_cursor": str(start + PAGE_ROWS) if len(rows) > start + PAGE_ROWS else None,
                "cost_chart": _cost_chart(report, grouping),
                "token_chart": _token_chart(report),
            }
    return render(request, "dashboard/usage.html", context)


def _bars(
    title: str, report: Report, values: dict[str, Counter[date]], unit: charts.Unit
) -> SafeString:
    days, step = report.days, 1 if len(report.days) <= DAILY_BARS_MAX else 7
    spans = [days[index : index + step] for index in range(0, len(days), step)]
    series = [
        charts.Series(name, [sum(by_day[day] for day in span) for span in spans])
        for name, by_day in values.items()
    ]
    return charts.bars(title, [formats.day(span[0]) for span in spans], series, unit)


def _cost_chart(report: Report, grouping: Grouping) -> SafeString:
    # A member may be in two teams, so teams' costs do not stack.
    stacked = "model" if grouping in ("day", "team") else grouping
    costs = {
        row["name"]: cost for row in report.rows(stacked) if (cost := row["estimated_cost_usd"])
    }
    largest = sorted(costs, key=lambda name: -costs[name])[:SERIES_MAX]
    micro_dollars: dict[str, Counter[date]] = defaultdict(
        Counter, {name: Counter() for name in largest}
    )
    names_of = report.namer(stacked)
    for part in report.slices:
        if part.cost:
            (name,) = names_of(part)
            micro_dollars[name if name in largest else "Others"][part.day] += round(part.cost * 1e6)
    shown = {formats.client_name(name): by_day for name, by_day in micro_dollars.items()}
    return _bars("Estimated cost", report, shown, lambda micro: formats.money((micro or 0) / 1e6))


def _token_chart(report: Report) -> SafeString:
    tokens: dict[str, Counter[date]] = {
        kind.replace("_", " ").capitalize(): Counter() for kind in KINDS
    }
    for part in report.slices:
        for by_day, count in zip(tokens.values(), part.tokens, strict=True):
            by_day[part.day] += count
    return _bars("Tokens", report, tokens, formats.compact)


def _dollars() -> forms.FloatField:
    return forms.FloatField(min_value=0, max_value=prices.DOLLARS_MAX)


class PriceForm(forms.Form):
    model = forms.CharField(max_length=200, help_text="Exactly as the Usage page names it.")
    input = _dollars()
    output = _dollars()
    cache_read = _dollars()
    cache_write = _dollars()


@admin_page
def price_settings(request: HttpRequest, viewer: Member) -> HttpResponse:
    if model := request.POST.get("remove"):
        prices.remove_price(model, actor=viewer)
        return redirect(request.path)
    form = PriceForm(request.POST or None)
    if form.is_valid():
        with problems_on(form):
            prices.set_price(**form.cleaned_data, actor=viewer)
            return redirect(request.path)
    own = Price.objects.filter(organization=viewer.organization_id).order_by("model")
    return render(request, "dashboard/settings/prices.html", {"form": form, "prices": own})


settings_tabs = [Tab("Prices", "price_settings", 85, admin_only=True)]
urlpatterns = [
    path("usage", usage, name="usage"),
    path("settings/prices", price_settings, name="price_settings"),
]
