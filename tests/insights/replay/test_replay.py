from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from backend.accounts.models import AuditEvent
from backend.archive import blobs, work
from backend.archive.models import Work
from backend.insights.replay import jobs, simulation
from backend.insights.replay.tokens import count_tokens
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from mcp_client.toolkit import Caller, all_tools
from mcp_client.tools import replay as tools
from tests.support.cast import run_pipeline, share
from tests.support.outputs import numbered, passing_tests, source

FILE = source(lines=160)
EVER = {"date_from": "2020-01-01"}


def worked(client=ClaudeTranscript, request="Fix the total", calls=5, text=FILE, **options):
    session = client(**options).user(request)
    for step in range(calls):
        session.read("cart.py", text).assistant(f"Step {step}")
    return session.edit("cart.py", "a = 1", "a = 2") if calls >= 5 else session


@pytest.fixture
def workers(monkeypatch):
    """The workers run whenever a tool waits for them."""
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: run_pipeline())
    monkeypatch.setattr(tools, "time", clock)


@pytest.fixture
def team(owner):
    return [owner.upload(worked()) for _ in range(4)] + [
        owner.upload(worked(CodexTranscript, "Add coupons", cwd="/src/till"))
    ]


def finished(person, route, **body):
    person.post(f"replay/{route}", **body)
    run_pipeline()
    response = person.post(f"replay/{route}", **body)
    assert response.status_code == 200, response.content
    return response.json()


def test_each_exclusion_has_its_reason_and_no_blob_is_read(owner, monkeypatch):
    chatty = worked(calls=3).assistant("More").assistant("And more")
    cases = {
        "finished_or_idle": worked(start=timezone.now() - timedelta(minutes=1)),
        "min_turns": worked(calls=1),
        "min_tool_calls": chatty,
        "min_tool_result_tokens": worked(text="a = 1\n"),
    }
    sessions = {reason: owner.upload(transcript) for reason, transcript in cases.items()}
    owner.upload(worked(start=timezone.now() - timedelta(minutes=10)), events=["SessionEnd"])
    monkeypatch.delattr(blobs, "read_segments")
    for reason, session in sessions.items():
        answer = owner.post("replay/session", session_id=str(session.id)).json()
        failing = answer["failing_constraint"]
        assert (answer["verdict"], failing["constraint"]) == ("insufficient_data", reason)
        assert failing["value"] < failing["required"] and "reduction" not in answer
    answer = owner.get("replay/eligibility", **EVER).json()
    assert answer["eligibility"]["excluded"] == dict.fromkeys(cases, 1)
    assert (answer["eligible"], answer["eligibility"]["considered"]) == (False, 5)
    assert answer["failing_constraint"] == {"constraint": "min_sessions", "value": 1, "required": 5}


def test_a_job_is_picked_up_again_and_cached_by_revision_and_version(owner, monkeypatch):
    transcript = worked()
    ask = {"session_id": str(owner.upload(transcript).id)}
    for _ in range(2):
        waiting = owner.post("replay/session", **ask)
        assert (waiting.status_code, waiting.json()["progress"]) == (202, {"done": 0, "total": 1})
    first = finished(owner, "session", **ask)
    assert (first["verdict"], first["by_file"][0]["name"]) == ("helps", "cart.py")
    assert owner.post("replay/session", **ask).json() == first and not work.pending().exists()
    owner.upload(transcript.shell("pytest", passing_tests()))
    second = finished(owner, "session", **ask)
    assert second["reduction"]["tokens_removed"] > first["reduction"]["tokens_removed"]
    monkeypatch.setattr(jobs, "VERSION", "next")
    assert owner.post("replay/session", **ask).status_code == 202


def test_a_fork_counts_once_and_a_sub_agent_has_its_own_window(owner):
    parent = worked(calls=6)
    fork = parent.fork()
    for step in range(5):
        fork.read(f"part{step}.py", source(f"part{step}", 160)).assistant("Read")
    fork_id = str(owner.upload(fork).id)
    finished(owner, "session", session_id=fork_id)
    alone = finished(owner, "session", session_id=str(owner.upload(parent).id))["reduction"]
    own = finished(owner, "session", session_id=fork_id)["reduction"]
    assert own["tokens_removed"] == 0 < alone["tokens_removed"]
    assert own["text_result_tokens"] == sum(
        count_tokens(numbered(source(f"part{step}", 160))) for step in range(5)
    )
    owner.upload(parent.subagent("Look").read("cart.py", FILE))
    family = finished(owner, "session", session_id=parent.session_id)["reduction"]
    assert family["text_result_tokens"] > alone["text_result_tokens"]
    assert family["tokens_removed"] == alone["tokens_removed"]


def test_the_tools_and_the_command_replay_a_corpus(owner, team, on_laptop, workers):
    laptop, steps = on_laptop(owner), []
    assert laptop.tool("replay_eligibility", **EVER)["eligible"] is True
    caller = Caller(report_progress=lambda done, total, _: steps.append((done, total)))
    corpus = all_tools()["replay_corpus"].call(caller, EVER)
    assert steps == [(0, 5)] and "billing" in corpus["cannot_tell_you"]
    assert 0 < corpus["live"]["pct"] < corpus["reduction"]["pct"] <= corpus["spread"]["max_pct"]
    assert {row["name"] for row in corpus["by_client"]} == {"claude-code", "codex"}
    configs = laptop.tool("replay_compare", **EVER)["configs"]
    assert [one["verdict"] for one in configs] == ["helps", "no_effect", "helps", "helps"]
    assert configs[-1] == corpus == laptop.command("replay", "--date-from", "2020-01-01", "--json")
    one = laptop.tool("replay_session", session_id=team[0].source_id, mechanisms=["hash_dedupe"])
    assert one["mechanisms"] == ["hash_dedupe"] and one["harm"]["error_lines_hidden"] == 0
    assert "shell_compaction  " in laptop.command("replay", "--compare", "--days", "36500")
    assert "Choose from" in laptop.command("replay", "--mechanism", "zip", status=1)
    for chosen, count in [
        ({"source": "codex"}, 1),
        ({"model_family": "Anthropic"}, 4),
        ({"project": "till"}, 1),
        ({"session_category": "fix"}, 4),
        ({"date_to": "2021-01-01"}, 0),
    ]:
        answer = laptop.tool("replay_corpus", **EVER, **chosen)
        assert (answer["verdict"], answer["eligibility"]["considered"]) == (
            "insufficient_data",
            count,
        )


def test_a_session_that_fails_is_reported_and_holds_up_no_other(owner, team, monkeypatch):
    owner.upload(worked())
    owner.post("replay/corpus", **EVER)
    with monkeypatch.context() as broken:
        broken.setattr(simulation, "replay", lambda *_: 1 / 0)
        for _ in range(2):
            work.claim(Work.objects.filter(session=team[0], stage="replay")).run()
    for row in work.ready():
        work.claim(work.ready().filter(id=row.id)).run()
    answer = owner.post("replay/corpus", **EVER).json()
    assert (answer["verdict"], answer["eligibility"]["excluded"]) == (
        "helps",
        {"processing_failed": 1},
    )


def test_replay_sees_only_what_the_viewer_may(owner, teammate, outsider):
    session = owner.upload(worked())
    for stranger in (teammate, outsider):
        assert stranger.post("replay/session", session_id=str(session.id)).status_code == 404
        assert stranger.get("replay/eligibility", **EVER).json()["eligibility"]["considered"] == 0
    share(session, member=teammate.member)
    assert finished(teammate, "session", session_id=str(session.id))["verdict"] == "helps"


@pytest.mark.parametrize(
    "body",
    [{"days": 0}, {"date_to": "soon"}, {"date_to": "0001-01-01"}, {"configs": [[]]}, {"x": 1}],
)
def test_bad_arguments_are_refused(owner, body):
    response = owner.post("replay/compare", **body)
    assert response.status_code == 400 and next(iter(body)) in response.json()["detail"]


def test_the_page_shows_the_funnel_then_the_findings(owner, team):
    owner.upload(worked(text="<script>alert(1)</script> and some more words\n" + FILE * 2))
    browser = owner.browser()
    assert "Not enough data" in browser.get("/replay?source=cursor").text
    assert "0 of 6 sessions" in browser.get("/replay?days=36500").text
    run_pipeline()
    text = browser.get("/replay?days=36500").text
    for part in (
        "Helps",
        "Considered",
        "all three",
        "unchanged, shown earlier",
        "&lt;script&gt;alert",
    ):
        assert part in text
    assert "valid choice" in browser.get("/replay?days=x").text


def test_asking_moves_profiles_ahead_of_the_rest_of_an_import(owner):
    session = owner.upload(worked(), run=False, live=False)
    run_pipeline("parse")
    answer = owner.post("replay/session", session_id=str(session.id)).json()
    assert (answer["verdict"], answer["progress"]) == ("running", {"done": 0, "total": 1})
    assert list(work.owed().filter(live=True).values_list("stage", flat=True)) == ["profile"]


def test_replaying_a_private_or_encrypted_session_is_audited(owner, admin):
    session_id = str(owner.upload(worked()).id)
    admin.patch("organization", allow_private_reading=True)
    finished(admin, "session", session_id=session_id)
    owner.put(f"sessions/{session_id}/encryption")
    run_pipeline()
    assert finished(owner, "session", session_id=session_id)["verdict"] == "helps"
    noted = AuditEvent.objects.filter(details__how="replay").values_list("event", "actor")
    assert set(noted) == {("session.read", admin.member.id), ("session.decrypted", owner.member.id)}
