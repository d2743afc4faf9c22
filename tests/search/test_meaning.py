import json

import httpx
import pytest

from backend.archive import work
from backend.archive.models import Session
from backend.pipeline.rebuild import refresh_outdated, reindex
from backend.search.embedding import providers
from backend.search.embedding.nearness import similar_sessions
from backend.search.models import Embedding, Stretch
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline

LOGIN = "People get signed out after five minutes, because the cookie expires too early"
CHART = "Draw the monthly revenue as a bar chart"


@pytest.fixture(autouse=True)
def _embeddings_on(settings):
    settings.EMBEDDINGS = True
    yield
    providers._embedder.cache_clear()


@pytest.fixture
def endpoint(settings, monkeypatch):
    """Gives each text a vector that says only whether it is about money."""
    settings.EMBEDDING_URL, settings.EMBEDDING_API_KEY = "http://127.0.0.1/v1", "key"
    state = {"status": 200, "texts": []}

    def answer(_, request):
        assert (request.url.path, request.headers["authorization"]) == (
            "/v1/embeddings",
            "Bearer key",
        )
        body = json.loads(request.read())
        state["texts"] += body["input"]
        vectors = [
            [3, 0] if "revenue" in text or "income" in text else [0, 3] for text in body["input"]
        ]
        data = [
            {"index": index, "embedding": vector + [0] * len(body["model"])}
            for index, vector in enumerate(vectors)
        ]
        return httpx.Response(state["status"], json={"data": data})

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    return state


def search(person, query):
    result = person.get("search", query=query).json()
    return [row["source_id"] for row in result["sessions"]], " ".join(result["notes"])


def test_the_local_model_finds_a_session_in_other_words(owner, teammate):
    providers.fetch_model()
    login = owner.upload(ClaudeTranscript("login").user(LOGIN))
    owner.upload(ClaudeTranscript("chart").user(CHART))
    teammate.upload(ClaudeTranscript("hidden").user(LOGIN))
    assert search(owner, "login session timeout") == (["login"], "")
    assert search(owner, "graph of sales")[0] == ["chart"]
    assert search(owner, "sourdough starter hydration")[0] == []
    again = owner.upload(ClaudeTranscript().user("The cookie expires and signs people out"))
    assert [session for session, _ in similar_sessions(owner.member, login)] == [again]


def test_without_a_model_keywords_work_and_nothing_waits(owner, settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path)
    owner.upload(ClaudeTranscript("login").user(LOGIN))
    found, notes = search(owner, "cookie")
    assert found == ["login"] and "Keyword search only" in notes
    assert not work.pending().filter(stage="embed").exists()
    progress = owner.get("search/embeddings").json()
    assert (progress["sessions"], progress["embedded"]) == (1, 0) and progress["problem"]


def test_status_shows_how_far_a_backfill_has_come(owner, on_laptop, settings):
    providers.fetch_model()
    settings.EMBEDDINGS = False
    owner.upload(ClaudeTranscript().user(CHART))
    laptop = on_laptop(owner)
    assert "Search by meaning: Embeddings are turned off." in laptop.command("status")
    settings.EMBEDDINGS = True
    assert "Search by meaning: 0 of 1 session ready" in laptop.command("status")
    refresh_outdated()
    run_pipeline()
    assert "Search by meaning: 1 of 1 session ready" in laptop.command("status")


def test_an_endpoint_may_change_its_model_or_fail_with_search_still_up(owner, settings, endpoint):
    settings.EMBEDDING_MODEL = "small"
    owner.upload(ClaudeTranscript("chart").user(CHART).shell("make", "tool text"))
    owner.upload(ClaudeTranscript("login").user(LOGIN))
    sent = len(endpoint["texts"])
    reindex(Session.objects.all())
    run_pipeline()
    assert len(endpoint["texts"]) == sent and "tool text" not in endpoint["texts"]
    assert search(owner, "income")[0] == ["chart"]

    settings.EMBEDDING_MODEL = "a-larger-one"
    assert search(owner, "revenue")[0] == ["chart"]
    assert owner.get("search/embeddings").json()["embedded"] == 0
    refresh_outdated()
    run_pipeline()
    assert search(owner, "income")[0] == ["chart"]
    assert owner.get("search/embeddings").json()["embedded"] == 2
    assert {row.model for row in (*Embedding.objects.all(), *Stretch.objects.all())} == {
        "a-larger-one"
    }

    endpoint["status"] = 500
    found, notes = search(owner, "revenue")
    assert found == ["chart"] and "HTTP 500" in notes
