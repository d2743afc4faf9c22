"""The viewer's last seven days beside the seven before, as the Usage page would count them."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils.safestring import SafeString

from backend.accounts.models import Member
from backend.dashboard import charts, formats
from backend.insights.usage.report import Report
from backend.insights.usage.totals import total_of

DAYS = 7
_MEASURES: tuple[tuple[str, str, charts.Unit], ...] = (
    ("Estimated cost", "estimated_cost_usd", formats.money),
    ("Tokens", "total_tokens", formats.compact),
    ("Sessions", "sessions", formats.number),
    ("Active time", "active_seconds", formats.duration),
)


@dataclass(frozen=True)
class Measure:
    label: str
    value: str
    change: str
    trend: SafeString


@dataclass(frozen=True)
class Week:
    first_day: date
    measures: list[Measure]


def _change(now: float | None, before: float | None) -> str:
    if now is None:
        return "No price is known"
    if not before:
        return "None the week before" if before == 0 else "Unpriced the week before"
    if not (percent := round(100 * (now - before) / before)):
        return "As the week before"
    return f"{'↑' if percent > 0 else '↓'} {abs(percent):,}% on the week before"


def week_of(viewer: Member) -> Week:
    report = Report(viewer, days=2 * DAYS, scope="mine")

    def during(days: list[date]) -> dict[str, Any]:
        return dict(total_of(part for part in report.slices if part.day in days))

    before, now = during(report.days[:DAYS]), during(report.days[DAYS:])
    daily = [during([day]) for day in report.days]
    measures = []
    for label, figure, unit in _MEASURES:
        series = charts.Series("", [day[figure] or 0 for day in daily])
        trend = charts.sparkline(f"{label} on each of the last {2 * DAYS} days", series)
        measures.append(
            Measure(label, unit(now[figure]), _change(now[figure], before[figure]), trend)
        )
    return Week(report.days[DAYS], measures)
