import csv
import io
from datetime import UTC, datetime

import pytest

from backend.insights.usage.totals import session_usage
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import share

MARCH = {"date_from": "2026-03-01", "date_to": "2026-03-31"}
SONNET = "claude-sonnet-4-5"  # $3 and $15 a million; twice and 1.5 times that past 200,000.


def spend(tokens, model=SONNET, **options):
    return ClaudeTranscript(model=model, **options).user("Go").assistant("Done", tokens, 0)


def rows(person, group_by, field="total_tokens", **query):
    response = person.get("usage", group_by=group_by, **MARCH, **query)
    return {row["name"]: row[field] for row in response.json()["rows"]}


def test_subagents_count_under_their_parent_and_copied_history_once(owner):
    first = ClaudeTranscript(model=SONNET).user("Go").wait(2).assistant("A", 1000, 100, 2000, 400)
    owner.upload(first.subagent("Help").assistant("B", 500, 50))
    session = owner.upload(first.wait(60).user("After a break"))
    owner.upload(first.fork().wait(9).assistant("C", 10, 1))
    total = owner.get("usage", **MARCH).json()["total"]
    counts = [total[f"{kind}_tokens"] for kind in ("input", "output", "cache_read", "cache_write")]
    assert (total["sessions"], counts) == (2, [1510, 151, 2000, 400])
    assert total["estimated_cost_usd"] == pytest.approx((1510 * 3 + 151 * 15 + 600 + 1500) / 1e6)
    assert 120 <= total["active_seconds"] < 140
    assert session_usage(session)["input_tokens"] == 1500


def test_each_reply_is_priced_by_its_own_context(owner):
    owner.upload(spend(150_000).assistant("More", 150_000, 0).assistant("Long", 300_000, 0))
    assert rows(owner, "model", "estimated_cost_usd") == {SONNET: pytest.approx(0.9 + 1.8)}


def test_an_unknown_model_is_unpriced_until_an_admin_prices_it(owner, admin):
    owner.upload(spend(1_000_000, "=home-grown"))
    assert owner.get("usage", **MARCH).json()["unpriced_models"] == ["=home-grown"]
    table = owner.get("usage/csv", group_by="model", **MARCH).text
    (row,) = csv.DictReader(io.StringIO(table))
    assert (row["model"], row["estimated_cost_usd"]) == ("'=home-grown", "unpriced")
    assert "unpriced" in owner.browser().get("/usage", MARCH).text

    price = {"model": "=home-grown", "input": 2, "output": 9, "cache_read": 0, "cache_write": 0}
    assert owner.put("prices", **price).status_code == 403
    admin.browser().post("/settings/prices", price)
    assert rows(owner, "model", "estimated_cost_usd") == {"=home-grown": 2}
    assert "$2.00" in owner.browser().get("/usage", MARCH).text
    admin.delete("prices", model="=home-grown")
    assert rows(owner, "model", "estimated_cost_usd") == {"=home-grown": None}


def test_admins_and_leads_see_totals_but_no_private_projects_name(
    owner, teammate, colleague, lead, admin, outsider
):
    owner.upload(spend(1, cwd="/src/secret"))
    share(
        colleague.upload(CodexTranscript().user("Go").assistant("Done", 20, 0)), member=admin.member
    )
    assert rows(admin, "project") == {"acme/shop": 20, "(private projects)": 1}
    assert rows(admin, "team") == {"Data": 20, "Web": 1}
    assert rows(admin, "client") == {"codex": 20, "claude-code": 1}
    assert rows(lead, "member") == {owner.email: 1}
    assert rows(teammate, "member") == rows(outsider, "member") == {}
    assert rows(admin, "member", scope="mine") == {}
    assert admin.get("usage", project_name="acme/secret").status_code == 404


def test_days_are_those_of_the_zone_asked_for(owner):
    owner.upload(spend(5, start=datetime(2026, 3, 2, 23, tzinfo=UTC)))
    assert rows(owner, "day") == {"2026-03-02": 5}
    assert rows(owner, "day", time_zone="Asia/Tokyo") == {"2026-03-03": 5}
    assert "time_zone" in owner.get("usage", time_zone="../x").json()["detail"]
