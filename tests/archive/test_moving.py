import pytest

from backend.archive.models import Session
from backend.archive.rows import tokens_of
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline


def content(artifact):
    parts = [artifact, *artifact["subagents"]]
    kept = ("id", "fingerprint")
    return [[{k: v for k, v in e.items() if k not in kept} for e in p["entries"]] for p in parts]


@pytest.fixture
def session(owner):
    transcript = ClaudeTranscript().user("Fix it \udcb2").edit("a.py", "1", "2")
    owner.upload(transcript, run=False)
    owner.upload(transcript.subagent("Check it").assistant("Fine"), run=False)
    session = owner.upload(transcript.assistant("Fixed", output_tokens=77))
    owner.put(f"sessions/{session.id}/title", title="Renamed")
    return session


def test_an_export_imports_whole_and_once(owner, outsider, session, on_laptop, tmp_path):
    owner.put(f"sessions/{session.id}/encryption")
    file = tmp_path / "mine.tar"
    on_laptop(owner).command("export", file)
    for _ in range(2):
        assert on_laptop(outsider).command("import", file, "--json")["sessions"] == 2
    moved = outsider.transfer(session.source_id)
    assert content(moved) == content(owner.transfer(session.id))
    assert moved["session"]["title"] == "Renamed"
    assert not Session.objects.filter(key=None).exists()

    file.write_bytes(file.read_bytes()[:2048])
    assert "not a whole" in on_laptop(outsider).command("import", file, status=1)


def test_our_own_artifact_can_be_posted_again_and_again(owner, outsider, session):
    artifact = owner.transfer(session.id)
    answers = [outsider.post("sessions", **artifact).json() for _ in range(2)]
    assert [answer["created"] for answer in answers] == [True, False]
    imported = outsider.transfer(answers[1]["session_id"])
    assert content(imported) == content(artifact)
    for field in ("title", "project_name", "usage", "started_at", "source_id"):
        assert imported["session"][field] == artifact["session"][field]

    copy = Session.objects.get(id=owner.post("sessions", **artifact).json()["session_id"])
    run_pipeline()
    assert tokens_of(copy)["output_tokens"] == 0  # Its owner's capture has counted them.


def test_another_tools_session_keeps_its_unknown_fields_and_can_grow(owner):
    entries = [{"role": "user", "content": "Hello", "mood": "calm"}]
    document = {"session": {"source_id": "7", "client": "pencil", "ticket": 5}, "colour": "red"}
    owner.post("sessions", **document, entries=entries)
    entries.append({"kind": "assistant", "text": "Hi", "at": "2026-01-02T03:04:05"})
    artifact = owner.transfer(
        owner.post("sessions", **document, entries=entries).json()["session_id"]
    )
    assert [entry["text"] for entry in artifact["entries"]] == ["Hello", "Hi"]
    assert artifact["entries"][0]["extra"] == {"mood": "calm"}
    assert artifact["session"]["extra"] == {"ticket": 5, "colour": "red"}
    assert (artifact["session"]["title"], artifact["session"]["client"]) == (
        "Hello",
        "import:pencil",
    )


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"entries": []}, "session"),
        ({"session": {}, "entries": []}, "source_id"),
        ({"session": {"source_id": "a"}, "entries": [{"kind": "user"}, {"kind": "x"}]}, "entry 1"),
        ({"session": {"source_id": "a"}, "entries": [], "schema_version": 2}, "newer"),
    ],
)
def test_a_bad_session_is_refused_whole(owner, document, cause):
    response = owner.post("sessions", **document)
    assert response.status_code == 400 and cause in response.json()["detail"]
    assert not Session.objects.exists()
