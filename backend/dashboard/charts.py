"""Charts as SVG. Positions are percentages: a chart stretches, and its text does not."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from backend.common.text import counted
from backend.dashboard import formats
from backend.dashboard.colours import colour_of

Unit = Callable[[float], str]
AXIS_LABELS = 5  # As many as fit a phone, while they are short.
AXIS_CHARS = 44  # Of all its labels together, with a space after each.
CALENDAR_LEVELS = 4


@dataclass(frozen=True)
class Series:
    name: str  # It decides the colour.
    values: Sequence[float]

    @property
    def colour(self) -> str:
        return colour_of(self.name)


def _draw(template: str, **context: Any) -> SafeString:
    return render_to_string(f"dashboard/charts/{template}.html", context)


def _ticks(highest: float) -> list[float]:
    """Round values from 0 to at least `highest`."""
    if highest <= 0:
        return [0, 1]
    power = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(power * times for times in (1, 2, 5, 10) if power * times * 4 >= highest)
    return [step * index for index in range(math.ceil(highest / step) + 1)]


def _share(value: float, whole: float) -> float:
    return round(100 * max(float(value), 0) / float(whole), 2) if whole > 0 else 0


def _frame(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    heights: Sequence[float],
    unit: Unit,
    links: Sequence[str],
) -> dict[str, Any]:
    """The axes, the legend, and a column that answers the pointer for each label."""
    highest = float(max(heights, default=0))
    ticks, count = _ticks(highest), len(labels)
    if all(float(height).is_integer() for height in heights):
        ticks = [tick for tick in ticks if float(tick).is_integer()]
    columns = []
    for index, label in enumerate(labels):
        parts = [
            f"{each.name}: {unit(each.values[index])}"
            for each in series
            if each.values[index] or len(series) == 1
        ]
        columns.append(
            {
                "x": _share(index, count),
                "middle": _share(index + 0.5, count),
                "label": label,
                "tip": "\n".join([label, *parts]),
                "link": links[index] if links else "",
            }
        )
    room = AXIS_CHARS // (max(map(len, labels), default=0) + 1)
    every = math.ceil(count / max(1, min(AXIS_LABELS, room))) or 1
    peak = f" Highest: {unit(highest)}, {labels[heights.index(max(heights))]}." if count else ""
    return {
        "description": f"{title}.{peak}",
        "top": ticks[-1],
        "ticks": [(round(100 - _share(tick, ticks[-1]), 2), unit(tick)) for tick in ticks],
        "columns": columns,
        "labelled": columns[every // 2 :: every],
        "width": _share(1, count),
        "legend": series if len(series) > 1 else (),
    }


def bars(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    unit: Unit = formats.compact,
    links: Sequence[str] = (),
) -> SafeString:
    """Several series are stacked. `title` is for screen readers: give the chart a heading too."""
    totals = [sum(each.values[index] for each in series) for index in range(len(labels))]
    frame = _frame(title, labels, series, totals, unit, links)
    width, boxes = round(min(frame["width"] * 0.72, 9), 2), []
    for index, column in enumerate(frame["columns"]):
        x, y = round(column["middle"] - width / 2, 2), 100.0
        for each in series:
            if height := _share(each.values[index], frame["top"]):
                y = round(y - height, 2)
                boxes.append((x, y, width, height, each.colour))
    return _draw("plot", boxes=boxes, **frame)


def _points(values: Sequence[float], top: float) -> list[str]:
    return [
        f"{_share(index + 0.5, len(values))},{100 - _share(value, top):.2f}"
        for index, value in enumerate(values)
    ]


def _curve(series: Series, top: float) -> dict[str, str]:
    points = _points(series.values, top)
    edge = _share(0.5, len(points))
    return {
        "line": " ".join(points[:1] + points),  # A lone point shows as a dot.
        "area": " ".join([f"{edge},100", *points, f"{100 - edge},100"]),
        "colour": series.colour,
    }


def line(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    unit: Unit = formats.compact,
    links: Sequence[str] = (),
    marks: Sequence[int] = (),
) -> SafeString:
    """`marks` are indexes of labels, each of which gets a dashed rule before it."""
    peaks = [max(each.values[index] for each in series) for index in range(len(labels))]
    frame = _frame(title, labels, series, peaks, unit, links)
    curves = [_curve(each, frame["top"]) for each in series]
    return _draw("plot", curves=curves, marks=[_share(at, len(labels)) for at in marks], **frame)


def sparkline(title: str, series: Series) -> SafeString:
    if not any(series.values):
        return SafeString()
    return _draw("sparkline", title=title, curve=_curve(series, max(series.values, default=0)))


def ranking(
    rows: Sequence[tuple[str, float]],
    unit: Unit = formats.compact,
    links: Sequence[str] = (),
    colour: str | None = None,
) -> SafeString:
    """Named bars that lie down. Each has its name's colour, or all have that of `colour`."""
    highest = max((value for _, value in rows), default=0)
    shown = [
        {
            "name": name,
            "value": unit(value),
            "width": _share(value, highest),
            "colour": colour_of(name if colour is None else colour),
            "link": links[index] if links else "",
        }
        for index, (name, value) in enumerate(rows)
    ]
    return _draw("ranking", rows=shown)


def calendar(counts: Mapping[date, int], last: date, noun: str, weeks: int) -> SafeString:
    first = last - timedelta(days=last.weekday() + 7 * (weeks - 1))
    days = [first + timedelta(days=offset) for offset in range((last - first).days + 1)]
    values = [counts.get(day, 0) for day in days]
    highest, cells, months = max(values) or 1, [], []
    for offset, (day, count) in enumerate(zip(days, values, strict=True)):
        x, y = offset // 7 * 14, 16 + offset % 7 * 14
        tip = f"{counted(count, noun)} on {formats.day(day)}" if count else ""
        cells.append((x, y, math.ceil(CALENDAR_LEVELS * count / highest), tip))
        if day.weekday() == 0 and day.day <= 7 and offset // 7 < weeks - 1:
            months.append((x, f"{day:%b}"))
    description = f"{counted(sum(values), noun)} in the last {weeks} weeks"
    cells = cells if any(values) else []
    return _draw("calendar", cells=cells, months=months, width=weeks * 14, description=description)
