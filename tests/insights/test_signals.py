import json
from datetime import timedelta

import pytest
from django.utils import timezone

from backend.archive.models import Session
from backend.insights.signals import viewing
from backend.insights.signals.models import Scan, Signal
from backend.insights.tasks import scan_for_signals
from backend.pipeline.rebuild import reindex
from backend.search.models import Stretch
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline, share

ERROR = "ModuleNotFoundError: No module named 'yaml'"


def fail(person, hours_ago, command="pytest", times=1):
    transcript = ClaudeTranscript(start=timezone.now() - timedelta(hours=hours_ago)).user("Test it")
    for _ in range(times):
        session = person.upload(transcript.shell(command, ERROR, 1))
    return session


def signals(person, **query):
    return person.get("signals", **query).json()["signals"]


def scan():
    Scan.objects.all().delete()
    scan_for_signals()


@pytest.mark.parametrize("view_max", [viewing.VIEW_MAX_SESSIONS, 4])
def test_nothing_in_a_signal_comes_from_a_session_that_the_viewer_cannot_read(
    owner, teammate, admin, monkeypatch, view_max
):
    monkeypatch.setattr(viewing, "VIEW_MAX_SESSIONS", view_max)
    sessions = [fail(owner, hours) for hours in (9, 8, 7)]
    hidden = fail(owner, 6, "./secret-plan.sh")
    for _ in range(2):
        share(owner.upload(ClaudeTranscript(start=timezone.now()).user("Unrelated")))
    scan()
    assert "4 sessions" in signals(owner)[0]["summary"]
    share(sessions[0])
    share(sessions[1])
    assert signals(teammate) == signals(admin) == []
    assert (
        teammate.patch(f"signals/{signals(owner)[0]['id']}", state="dismissed").status_code == 404
    )

    share(sessions[2])
    (signal,) = signals(teammate)
    assert (signal["id"], signal["evidence_count"]) == (signals(owner)[0]["id"], 3)
    assert "3 sessions" in signal["summary"]
    assert "secret" not in json.dumps(signal) and str(hidden.id) not in json.dumps(signal)


def test_a_signal_resolves_itself_comes_back_and_stays_quiet_once_dismissed(
    owner, teammate, settings
):
    share(fail(owner, 72, times=3))
    (signal,) = signals(owner)
    assert signal["pattern"] == "retry_loop" and signals(teammate) == []  # It is about one person.
    owner.browser().post(f"/signals/{signal['id']}", {"state": "acted_on"})
    assert signals(owner) == [] and signals(owner, state="acted_on")

    settings.SIGNALS_WINDOW_DAYS = 1
    scan()
    assert [row["id"] for row in signals(owner, state="resolved")] == [signal["id"]]
    assert signals(teammate, state="resolved") == []
    past = (timezone.now() - timedelta(days=2)).date().isoformat()
    assert signals(owner, date_to=past, days=3, state="resolved")[0]["summary"] == signal["summary"]

    fail(owner, 1, times=3)
    scan()
    assert [row["id"] for row in signals(owner)] == [signal["id"]]
    owner.patch(f"signals/{signal['id']}", state="dismissed")
    reindex(Session.objects.all())
    run_pipeline()
    scan()
    assert signals(owner) == [] and "3 times" in signals(owner, state="dismissed")[0]["summary"]


def test_the_tool_gives_the_five_largest_here_and_changes_nothing(owner, on_laptop):
    transcript = ClaudeTranscript(start=timezone.now() - timedelta(hours=1)).user("Build")
    for number in range(7):
        for _ in range(3):
            transcript.shell(f"make '<b>part{number}'", "error: no rule\n" * (number + 1), 2)
    owner.upload(transcript)
    laptop = on_laptop(owner)
    assert laptop.tool("signals")["signals"] == []  # Another project.
    largest = laptop.tool("signals", project_name="shop")["signals"]
    assert ["part6" in row["summary"] for row in largest] == [True, False, False, False, False]
    assert largest[0]["evidence"][0]["link"].endswith(largest[0]["evidence"][0]["message_id"])
    assert "× 7 ÷ 7 days" in largest[0]["projected_savings"]["formula"]
    assert not Signal.objects.exists()
    assert laptop.command("signals", "--all").count("Retry loop") == 7
    assert "<code>make &#x27;&lt;b&gt;part6&#x27;</code>" in owner.browser().get("/signals").text


def test_two_teams_work_is_compared_by_its_stored_meaning(owner, colleague):
    for person, request in ((owner, "Stop billing twice"), (colleague, "Make payments idempotent")):
        transcript = ClaudeTranscript(start=timezone.now() - timedelta(hours=1)).user(request)
        share(person.upload(transcript.edit("hooks.py", "a", "b")))
    assert signals(owner) == []
    for session, vector in zip(Session.objects.all(), ([3, 1], [4, 1]), strict=True):
        owned = {"organization": session.organization, "session": session}
        Stretch.objects.create(**owned, number=0, model="test", vector=vector)
    assert [row["pattern"] for row in signals(owner)] == ["duplicated_work"]
