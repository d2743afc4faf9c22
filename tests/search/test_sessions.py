import json
from datetime import UTC, datetime

import pytest
from django.db import connection

from backend.archive.encryption import encrypt_session
from backend.archive.models import Session
from backend.pipeline.rebuild import reindex
from backend.search import postings, scope
from backend.search.models import Passage, Run, TermStatistics
from backend.search.sessions import search_sessions
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import run_pipeline, share


@pytest.fixture(params=["narrow", "broad"])
def either_plan(request, monkeypatch):
    if request.param == "broad":
        monkeypatch.setattr(scope, "NARROW_MAX_ENTRIES", 0)


def search(person, query, **filters):
    response = person.post("search", query=query, **filters)
    assert response.status_code == 200, response.content
    return response.json()


def found(person, query, **filters):
    return [row["source_id"] for row in search(person, query, **filters)["sessions"]]


def test_each_kind_of_query_finds_its_session_and_shows_the_match(owner, either_plan):
    code = ClaudeTranscript("code").user("Tidy the parser").assistant("Done.")
    code.edit("src/auth/views.py", "old", "def refreshAccessToken(max_retry_count): pass")
    code.shell("npm ci --legacy-peer-deps", "added left-pad v1.12.3 at 9fceb02d0ae598e95dc97")
    error = CodexTranscript("error").user("The build is red")
    error.shell("make", "/home/ann/app/db.py:41: OperationalError: too many clients already", 1)
    owner.upload(code)
    owner.upload(error)
    for name, text in {
        "phrase": "We keep the connection pool small on GitHub runners.",
        "scattered": "A small pool is no connection to the token that we refresh for access.",
        "accents": "Le café de Zürich ferme à midi.",
        "chinese": "修复用户身份验证的错误",
        "japanese": "ログイン画面のバグを直す",
        "korean": "결제 서버가 응답하지 않습니다",
    }.items():
        owner.upload(ClaudeTranscript(name).user("Hello").assistant(text))
    for query, session, shown in [
        ("AccessToken", "code", "refreshAccessToken"),
        ("retry_count", "code", "max_retry_count"),
        ("maxRetryCount", "code", "max_retry_count"),
        ("auth/views.py", "code", "views.py"),
        ("--legacy-peer-deps", "code", "legacy-peer-deps"),
        ("1.12.3", "code", "v1.12.3"),
        ("9fceb02", "code", "9fceb02d0ae598e95dc97"),
        ("/srv/bob/db.py:977: OperationalError: too many clients already", "error", "clients"),
        ('"connection pool"', "phrase", "pool"),
        ("why are the pools of connections kept small?", "phrase", "connection"),
        ("github", "phrase", "GitHub"),
        ('"on github runners"', "phrase", "GitHub"),
        ("runnres", "phrase", "runners"),
        ("cafe zurich", "accents", "Zürich"),
        ("CAFE\u0301", "accents", "café"),
        ("身份", "chinese", "身份"),
        ("错", "chinese", "错"),
        ("画面", "japanese", "画面"),
        ("서버", "korean", "서버"),
    ]:
        rows = search(owner, query)["sessions"]
        assert rows and rows[0]["source_id"] == session, query
        highlight = rows[0]["highlights"][0]
        assert shown in [highlight["text"][a:b] for a, b in highlight["matches"]], query
        assert highlight["link"].endswith(highlight["message_id"])
    assert found(owner, '"connection pool"') == ["phrase"]
    assert found(owner, '"pool connection"') == []
    assert "quotes were ignored" in search(owner, 'small "pool connection"')["notes"][0]
    assert "Nothing" in search(owner, "sourdough starter hydration")["notes"][0]
    for query in ("'", "a\\", "&|!():*<->", "\x00", "\ud83d", "%s %(x)s", '"', "ǅ ﷺ ²", "x" * 9000):
        search(owner, query)


def test_nothing_hidden_shapes_a_result(owner, teammate, outsider, either_plan):
    owner.upload(ClaudeTranscript("mine").user("Rotate the webhook signing secret"))
    queries = ("webhook", "xylophone", "xylophnoe", "webhook xylophone", '"buy a xylophone"')
    before = [search(owner, query) for query in queries]
    for person in (teammate, outsider):
        hidden = person.upload(ClaudeTranscript().user("webhook: buy a xylophone"))
    TermStatistics.objects.all().delete()
    assert [search(owner, query) for query in queries] == before
    assert found(outsider, "xylophnoe") == [hidden.source_id]


def test_filters_and_permission_come_before_the_cut(owner, teammate, either_plan):
    for _ in range(6):
        teammate.upload(ClaudeTranscript().user("billing export billing export"))
    start = datetime(2026, 1, 5, 23, tzinfo=UTC)
    old = ClaudeTranscript("old", "/src/ledger", start=start).user("billing, and much else besides")
    owner.upload(old.read("docs/tax.md", "rates"))
    shared = teammate.upload(CodexTranscript("shared").user("billing again, at some length"))
    share(shared, member=owner.member)
    assert set(found(owner, "billing", limit=2)) == {"old", "shared"}
    assert found(owner, "") == ["shared", "old"]
    for filters in (
        {"scope": "mine"},
        {"project_name": "ledger"},
        {"file_path": "tax.md"},
        {"date_to": "2026-01-05"},
        {"client": "claude-code"},
    ):
        assert found(owner, "billing", **filters) == found(owner, "", **filters) == ["old"]
    assert found(owner, "billing", date_from="2026-01-06T00:00:00Z") == ["shared"]
    first = search(teammate, "billing", limit=4)
    second = search(teammate, "billing", limit=4, cursor=first["next_cursor"])
    assert len({row["source_id"] for row in first["sessions"] + second["sessions"]}) == 7
    assert second["next_cursor"] is None
    for bad in ({"date_from": "soon"}, {"cursor": "x"}, {"projcet": "a"}, {"limit": 0}):
        assert owner.post("search", query="billing", **bad).status_code == 400


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
def test_forks_do_not_crowd_and_subagents_count_for_their_parent(owner, teammate, writer):
    parent = writer("parent").user("Migrate the invoices table").assistant("Invoices migrated.")
    agent = parent.subagent("Look for deadlocks").assistant("No deadlock found.")
    fork = parent.fork().wait(5).user("Now the refunds")
    share(owner.upload(fork), member=teammate.member)
    owner.upload(parent)
    child = owner.upload(agent)
    assert found(owner, "invoices") == ["parent"]
    assert found(owner, "refunds") == [fork.session_id]
    if writer is ClaudeTranscript:  # A fork by Codex holds no copy.
        assert found(teammate, "invoices") == [fork.session_id]
    (row,) = search(owner, "deadlock")["sessions"]
    assert row["session_id"] == str(child.root_id)
    (row,) = search(owner, "deadlock", record_type="subagent")["sessions"]
    assert row["session_id"] == str(child.id)


def test_the_index_follows_turns_renames_and_rebuilds_and_skips_recalled_text(owner):
    transcript = ClaudeTranscript("live").user("First turn").shell("make", "error: no rule", 2)
    session = owner.upload(transcript)
    transcript.user("Second turn, about walruses")
    owner.upload(transcript.tool("mcp__backscroll__search_sessions", {"query": "orca"}, "narwhal"))
    owner.upload(transcript.shell("backscroll search beluga", "narwhal"))
    owner.put(f"sessions/{session.id}/title", title="Arctic mammals")
    run_pipeline()
    assert found(owner, "walrus") == found(owner, "arctic") == ["live"]
    assert found(owner, "narwhal") == found(owner, "orca") == found(owner, "beluga") == []
    counts = Passage.objects.count(), Run.objects.count()
    reindex(Session.objects.all())
    run_pipeline()
    assert (Passage.objects.count(), Run.objects.count()) == counts


def test_an_encrypted_session_is_found_only_from_outside(owner, monkeypatch):
    monkeypatch.setattr(scope, "NARROW_MAX_ENTRIES", 0)
    transcript = ClaudeTranscript("secret").user("The merger").edit("deal.md", "a", "merger")
    for _ in range(4):
        transcript.shell("make", "error: merger", 1)
    session = owner.upload(transcript)
    assert found(owner, "merger") == ["secret"]
    assert "merger" in TermStatistics.objects.get().shares
    encrypt_session(session, actor=owner.member)
    run_pipeline()
    assert not (Passage.objects.exists() or Run.objects.exists() or TermStatistics.objects.exists())
    result = search(owner, "merger")
    assert (result["sessions"], result["encrypted_not_searched"]) == ([], 1)
    assert found(owner, "", file_path="deal.md", project_name="shop") == ["secret"]
    assert "+merger" not in json.dumps(owner.client.get("/api/v1/files/brief?path=deal.md").json())


def test_common_words_still_find_their_sessions_when_they_are_too_many_to_fetch(owner, monkeypatch):
    monkeypatch.setattr(scope, "NARROW_MAX_ENTRIES", 0)
    monkeypatch.setattr(postings, "EXPECTED_TOOL_PASSAGES", 1)
    monkeypatch.setattr(postings, "EXPECTED_PROSE_PASSAGES", 1)
    noisy = ClaudeTranscript("noisy").user("Run it")
    for number in range(8):
        noisy.shell("make", f"{number} test cache flush").shell("make", f"{number} hit rate")
    owner.upload(noisy)
    owner.upload(ClaudeTranscript("rare").user("Why").shell("make", "test cache for zeppelins"))
    assert found(owner, "zeppelin test cache")[0] == "rare"
    assert set(found(owner, "test cache")) == set(found(owner, "cache")) == {"noisy", "rare"}
    assert found(owner, 'test cache flush "hit rate"') == ["noisy"]
    (hit,) = search_sessions(owner.member, "zep", typing=True).hits
    assert hit.session.source_id == "rare"


def test_planner_settings_last_for_one_query(db):
    assert scope.fetch("SELECT current_setting(%s)", ["enable_seqscan"]) == [("off",)]
    with connection.cursor() as cursor:
        assert cursor.execute("SHOW enable_seqscan").fetchone() == ("on",)
