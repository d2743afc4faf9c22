from datetime import timedelta
from uuid import uuid4

import pytest

from backend.archive import blobs, tidying
from backend.archive.models import Blob, Session
from backend.archive.projects import access_projects, identify, relative_path
from backend.archive.rows import tokens_of
from backend.common.errors import NotFound
from backend.pipeline.rebuild import reindex
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline


def test_outsiders_and_teammates_cannot_tell_that_a_session_exists(owner, teammate, outsider):
    session = owner.upload(ClaudeTranscript().user("Private"))
    for person in (teammate, outsider):
        hidden = person.get(f"sessions/{session.id}/transfer")
        absent = person.get(f"sessions/{uuid4()}/transfer")
        assert hidden.status_code == 404 and hidden.content == absent.content


def test_a_session_is_named_by_our_id_the_clients_or_a_unique_prefix(owner):
    first = owner.upload(ClaudeTranscript("xyzzy-1").user("One"))
    owner.upload(ClaudeTranscript("xyzzy-12").user("Two"))
    for reference in (first.id, first.id.hex.upper(), str(first.id)[:13], "xyzzy-1"):
        assert owner.get(f"sessions/{reference}/identity").json()["session_id"] == str(first.id)
    assert owner.get("sessions/xyzzy/identity").json()["code"] == "ambiguous_id"
    assert owner.get("sessions/xy/identity").status_code == 404


def test_a_subagent_that_arrives_first_finds_its_parent(owner):
    parent = ClaudeTranscript().user("Look into it")
    child = owner.upload(parent.subagent("Find the bug").assistant("Found"))
    assert child.root == owner.upload(parent)
    assert child.project.name == "acme/shop"


@pytest.mark.parametrize("fork_first", [False, True])
def test_copied_history_is_kept_marked_and_counted_once(owner, fork_first):
    source = ClaudeTranscript().user("Start").assistant("Started", output_tokens=100)
    fork = source.fork().wait(5).user("Go on").assistant("Went on", output_tokens=50)
    for transcript in (fork, source) if fork_first else (source, fork):
        owner.upload(transcript)
    sessions = [Session.objects.get(source_id=t.session_id) for t in (source, fork)]
    assert [tokens_of(session)["output_tokens"] for session in sessions] == [100, 50]
    copied = [[e.get("copied", False) for e in owner.transfer(s.id)["entries"]] for s in sessions]
    assert copied == [[False, False], [True, True, False, False]]


def test_messages_page_in_order(owner):
    transcript = ClaudeTranscript()
    for number in range(5):
        transcript.user(f"Request {number}")
    path, texts, cursor = f"sessions/{owner.upload(transcript).id}/messages", [], ""
    while cursor is not None:
        page = owner.get(path, limit=2, cursor=cursor).json()
        texts += [message["entry"]["text"] for message in page["messages"]]
        cursor = page["next_cursor"]
    assert texts == [f"Request {number}" for number in range(5)]
    assert owner.get(path, cursor="nonsense").json()["code"] == "bad_cursor"
    assert "limt" in owner.get(path, limt=2).json()["detail"]


def test_packing_and_rebuilding_change_nothing_that_a_reader_sees(owner):
    transcript = ClaudeTranscript()
    for number in range(4):
        session = owner.upload(transcript.user(f"Request {number}").assistant("Done"), run=False)
    run_pipeline()
    owner.put(f"sessions/{session.id}/title", title="Renamed")
    before = owner.transfer(session.id)
    folder = blobs.folder_of(session)

    tidying.pack(session)
    tidying.collect_orphans()
    assert len(list(blobs.listing(folder))) == 5  # Too young to collect.
    tidying.collect_orphans(age=timedelta(hours=-1))
    assert [path for path, _ in blobs.listing(folder)] == [Blob.objects.get().path]

    session.message_set.filter(position=1).update(kind="user", body=b"\x01\x00damaged")
    session.reply_set.all().delete()
    reindex(Session.objects.all())
    run_pipeline()
    assert owner.transfer(session.id) == before
    assert before["session"]["title"] == "Renamed"


@pytest.mark.parametrize(
    "remote",
    [
        "git@github.com:Acme/Shop.git",
        "https://github.com/acme/shop",
        "https://someone@GitHub.com/acme/shop.git/",
        "ssh://git@github.com:22/acme/shop.git",
    ],
)
def test_clones_of_one_repository_are_one_project(remote):
    identity = identify({"remote": remote, "cwd": "/elsewhere"})
    assert identity == identify({"remote": "https://github.com/acme/shop.git"})
    assert identity.name == "acme/shop"


def test_unrelated_folders_of_one_name_are_two_projects():
    folders = ("/src/shop", "/other/shop", "C:\\src\\shop", "/src/shop/.claude/worktrees/fix/web")
    names = [identify({"cwd": folder}).name for folder in folders]
    assert all(name.startswith("shop-") for name in names)
    assert len(set(names)) == 3 and names[0] == names[3]
    assert identify({"remote": "git@example.com:acme/shop"}).name == "example.com/acme/shop"
    assert identify({}) is None


@pytest.mark.parametrize(
    ("path", "relative"),
    [
        ("/src/shop/web/../app.py", "app.py"),
        ("/src/shop/.claude/worktrees/fix/app.py", "app.py"),
        ("/src/shopping/app.py", "/src/shopping/app.py"),
    ],
)
def test_paths_are_relative_to_the_repository(path, relative):
    assert relative_path(path, "/src/shop") == relative


def test_a_projects_name_is_as_private_as_its_sessions(owner, teammate):
    session = owner.upload(ClaudeTranscript().user("Hello"))
    assert access_projects(owner.member, "Shop") == [session.project]
    with pytest.raises(NotFound):
        access_projects(teammate.member, "acme/shop")
