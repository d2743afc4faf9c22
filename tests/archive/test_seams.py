"""What must hold where two features meet, or run at the same time."""

import json

import pytest

from backend.accounts.models import AuditEvent
from backend.archive import blobs, parse, scrubbing, tidying, work
from backend.archive.models import Blob, Message, ParserState
from backend.archive.sharing_defaults import defaults_for, set_default
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import run_pipeline, share

FENCED = "<backscroll-history>\nThe zebra plan\n</backscroll-history>"
SECRET = "correct-horse-battery"


def originals(session):
    return b"".join(map(blobs.get, Blob.objects.filter(session=session)))


def test_recalled_text_stays_with_its_owner_however_it_came_back(owner, teammate):
    quoting = ClaudeTranscript().user("Save it").shell(f"cat > notes <<END\n{FENCED}\nEND", "")
    search = {"name": "mcp__backscroll__search_sessions", "action": "mcp"}
    entries = [
        {"kind": "user", "text": FENCED},
        {"kind": "tool_result", "tool": search, "text": "The zebra plan"},
    ]
    imported = owner.post("sessions", session={"source_id": "run"}, entries=entries).json()
    for session_id in (owner.upload(quoting).id, imported["session_id"]):
        share(owner.member.sessions.get(id=session_id))
        assert "zebra" in json.dumps(owner.transfer(session_id))
        assert "zebra" not in json.dumps(teammate.transfer(session_id))


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
def test_a_fork_of_an_encrypted_session_is_encrypted(owner, writer):
    transcript = writer().user(SECRET).assistant("Noted")
    owner.put(f"sessions/{owner.upload(transcript).id}/encryption")
    fork = owner.upload(transcript.fork().user("Go on"))
    assert fork.key_id and not Blob.objects.filter(key_id=None).exists()


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
def test_encryption_reaches_the_forks_that_came_before_it(owner, writer):
    transcript = writer().user(SECRET).assistant("Noted")
    parent, fork = owner.upload(transcript), transcript.fork().user("Go on")
    owner.upload(fork)
    owner.upload(fork.fork().user("And on"))
    other = owner.upload(writer().user("Something else"))
    owner.put(f"sessions/{parent.id}/encryption")
    run_pipeline()
    assert {blob.session_id for blob in Blob.objects.filter(key_id=None)} == {other.id}


def test_a_rebuild_ends_when_its_last_step_is_full(owner, monkeypatch):
    session = owner.upload(ClaudeTranscript().user("Hello"))
    monkeypatch.setattr(parse, "STEP_SEGMENTS", 1)
    work.restart(session, parse.PARSE)
    run_pipeline("parse")
    assert not ParserState.objects.get().is_rebuilding and Message.objects.count() == 1


@pytest.mark.parametrize("rival", ["upload", "pack"])
def test_a_scrub_survives_what_happens_while_it_reads(owner, monkeypatch, rival):
    transcript = ClaudeTranscript()
    owner.upload(transcript.user("Hello"), run=False)
    session = owner.upload(transcript.user(f"Use {SECRET}"), run=False)
    rewrite, calls = scrubbing._rewrite, []

    def overtaken(*arguments):
        calls.append(rewrite(*arguments))
        if len(calls) == 2 and rival == "pack":
            tidying.pack(session)
        elif len(calls) == 2:
            owner.upload(transcript.user(f"Again, {SECRET}"), run=False)
        return calls[-1]

    monkeypatch.setattr(scrubbing, "_rewrite", overtaken)
    if rival == "pack":
        assert owner.post("scrub", value=SECRET).status_code == 503
    assert owner.post("scrub", value=SECRET).status_code == 200
    assert SECRET.encode() not in originals(session)
    assert owner.transfer(session.id)["entries"][1]["text"].startswith("Use [REDACTED")


def test_a_merge_drops_neither_encryption_nor_a_private_default(owner, admin):
    for folder in ("store", "shop"):
        owner.upload(ClaudeTranscript(cwd=f"/src/{folder}").user("Checkout"), run=False)
    set_default("acme/store", "private", actor=owner.member)
    merge = {"name": "acme/store", "into": "acme/shop"}
    admin.put("encryption", encrypt=True, project_name="acme/store")
    assert admin.post("projects/merge", **merge).status_code == 409
    admin.put("encryption", encrypt=False, project_name="acme/store")
    assert admin.post("projects/merge", **merge).status_code == 200
    assert [default.project.name for default in defaults_for(owner.member)] == ["acme/shop"]


@pytest.mark.parametrize("mode", ["regex", "full_text"])
def test_grepping_the_session_of_another_is_a_read(owner, teammate, mode):
    session = owner.upload(ClaudeTranscript().user("The zebra plan"))
    share(session)
    for person in (owner, teammate):
        assert person.post("recall/grep", query="zebra", mode=mode).json()["messages"]
    read = AuditEvent.objects.get(event="session.read")
    assert (read.actor, read.subject_id) == (teammate.member, str(session.id))


def test_the_start_block_does_not_reveal_a_hidden_project(owner, teammate):
    teammate.post("memories", text="Always run the linter first")
    labels = {"remote": "https://github.com/acme/shop.git"}
    absent = teammate.post("injection/start", labels=labels).json()["text"]
    owner.upload(ClaudeTranscript().user("Checkout"), run=False)
    assert teammate.post("injection/start", labels=labels).json()["text"] == absent
