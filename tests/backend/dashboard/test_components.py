import re
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django import forms
from django.template import Context, Template
from django.utils import timezone

from backend.dashboard import charts, formats
from backend.dashboard.charts import Series
from backend.dashboard.colours import colour_of

HOSTILE = '"><script>alert(1)</script>'


def render(source, **context):
    return Template(source).render(Context(context))


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (formats.compact, 950, "950"),
        (formats.compact, 12_345, "12.3k"),
        (formats.compact, 999_999, "1M"),
        (formats.compact, None, "–"),
        (formats.money, Decimal("0.001"), "<$0.01"),
        (formats.money, 0, "$0.00"),
        (formats.money, 1234.5, "$1,234"),
        (formats.percent, 12.0, "12%"),
        (formats.duration, 3600, "1 h"),
        (formats.duration, 4210, "1 h 10 min"),
        (formats.duration, -5, "0 s"),
    ],
)
def test_numbers_read_well(show, value, text):
    assert show(value) == text


def test_times_are_in_the_active_zone_even_at_the_ends_of_the_calendar():
    with timezone.override("Asia/Tokyo"):
        assert "Mar 3, 2020, 08:30" in render(
            "{{ at|when }}", at=datetime(2020, 3, 2, 23, 30, tzinfo=UTC)
        )
        assert "–" in render("{{ at|when }}", at=datetime.max.replace(tzinfo=UTC))


def test_one_thing_has_one_colour_however_it_is_spelt():
    assert colour_of("cache_read_tokens") == colour_of("Cache read")
    for client, name in formats.CLIENT_NAMES.items():
        assert colour_of(client) == colour_of(name)
    assert len({colour_of(client) for client in formats.CLIENT_NAMES}) == len(formats.CLIENT_NAMES)
    models = [f"claude-opus-4-{minor}" for minor in range(5, 9)]
    models += ["claude-sonnet-4-5-20250929", "gpt-5", "gpt-5.4", "gpt-5.5", "gpt-5.5-codex"]
    assert len(set(map(colour_of, models))) == len(models)


def test_stacked_bars_are_in_proportion():
    chart = charts.bars("Use", ["a", "b"], [Series("input", [30, 0]), Series("output", [10, 20])])
    boxes = re.findall(r'class="bar .*? y="([\d.]+)%".*? height="([\d.]+)%"', chart)
    assert boxes == [("25.0", "75.0"), ("0.0", "25.0"), ("50.0", "50.0")]
    assert 'aria-label="Use. Highest: 40, a."' in chart


@pytest.mark.parametrize("values", [[], [0], [0.004, 0], [Decimal(3), Decimal("1.5")], [10**15, 1]])
def test_charts_take_any_values_and_keep_names_as_text(values):
    labels, series = [HOSTILE] * len(values), Series(HOSTILE, values)
    for chart in (
        charts.bars(HOSTILE, labels, [series, series], links=labels),
        charts.line(HOSTILE, labels, [series], formats.money),
        charts.sparkline(HOSTILE, Series(HOSTILE, [*values, 1])),
        charts.ranking([(HOSTILE, 1), *zip(labels, values, strict=True)]),
        charts.calendar({date(2020, 1, 1): len(values)}, date(2020, 2, 1), HOSTILE, 26),
    ):
        assert "&lt;script" in chart and "<script" not in chart


def test_components_keep_text_as_text():
    class Form(forms.Form):
        name = forms.CharField(max_length=3, help_text="Short")

    html = render(
        "{% command x %}{% stat x x x %}{% swatch x %}{% post_button x x confirm=x id=x %}"
        "{% table x %}{{ x }}{% endtable %}{% empty_state x %}{{ x }}{% endempty_state %}"
        "{{ form }}",
        x=HOSTILE,
        csrf_token="token",
        form=Form({"name": HOSTILE}),
    )
    assert "<script" not in html
    assert "at most 3 characters" in html


@pytest.mark.parametrize(
    ("label", "shown"), [("Nov 23", 5), ("compaction", 4), ("Nov 23, 2020", 3)]
)
def test_an_axis_has_fewer_labels_when_they_are_long(label, shown):
    chart = charts.bars("Cost", [label] * 30, [Series("Cost", [1] * 30)])
    assert chart.count(f">{label}</text>") == shown


def test_details_read_as_words():
    values = {"to": "", "scopes": ["capture", "read"], "on": False, "name": "<b>"}
    shown = render("{{ values|details }}", values=values)
    assert shown == "to: none; scopes: capture, read; on: False; name: &lt;b&gt;"
