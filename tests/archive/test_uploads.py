import io
import json

import pytest
import zstandard
from botocore.exceptions import EndpointConnectionError
from django.db import OperationalError

from backend.archive import blobs, ingest, upload_format
from backend.archive.models import Blob, Message, Segment, Session, Tombstone
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline, upload_body
from tests.support.secrets import made_up_secrets

FIRST, SECOND = b'{"n":1}\n', b'{"n":2}\n'


def send(person, *segments, **header):
    return person.send(upload_body("claude-code", "one", segments, **header))


def cursor(response):
    assert response.status_code == 200, response.content
    return response.json()["streams"][0]["cursor"]


def originals(name="transcript"):
    segments = Segment.objects.filter(stream__name=name).select_related("blob").order_by("id")
    return b"".join(content for _, content in blobs.read_segments(segments))


def test_the_server_owns_the_cursor_and_the_first_write_wins(owner):
    assert cursor(send(owner, ({"start": 8}, SECOND))) == 0  # A gap.
    assert cursor(send(owner, ({}, FIRST))) == 8
    assert cursor(send(owner, ({}, SECOND + SECOND))) == 8  # An overlap.
    assert cursor(send(owner, ({}, FIRST), ({"start": 8}, SECOND), ({"start": 16}, FIRST))) == 24
    assert originals() == FIRST + SECOND + FIRST
    held = owner.get("uploads/cursors", device="laptop").json()["streams"]
    assert [(stream["source_id"], stream["cursor"]) for stream in held] == [("one", 24)]


def test_of_two_uploads_at_once_one_is_stored(owner, monkeypatch):
    put = blobs.put

    def put_after_a_rival(session, data):
        monkeypatch.setattr(blobs, "put", put)
        assert cursor(send(owner, ({}, FIRST))) == 8
        return put(session, data)

    monkeypatch.setattr(blobs, "put", put_after_a_rival)
    assert cursor(send(owner, ({}, FIRST + SECOND))) == 8
    assert originals() == FIRST
    assert len(list(blobs.listing(blobs.folder_of(Session.objects.get())))) == 1


def test_generations_devices_and_owners_keep_their_own_streams(owner, teammate):
    send(owner, ({}, FIRST))
    send(owner, ({"generation": "2"}, SECOND))
    send(owner, ({}, FIRST), device="desktop")
    send(teammate, ({}, SECOND))
    assert originals() == FIRST + SECOND + FIRST + SECOND
    assert Session.objects.count() == 2
    assert teammate.get("uploads/cursors", device="desktop").json()["streams"] == []


def test_the_server_redacts_again_with_the_organizations_patterns(owner):
    organization = owner.member.organization
    organization.redaction_patterns = ["ACME-[0-9]{6}"]
    organization.save()
    text, secret = made_up_secrets()[0]
    line = json.dumps({"anywhere": [text, "ACME-123456"]}).encode() + b"\n"
    assert cursor(send(owner, ({}, line), labels={"branch": "ACME-654321"})) == len(line)
    stored = originals() + originals("labels")
    assert secret.encode() not in stored and b"ACME-" not in stored
    assert Session.objects.get().redaction_count == 2


def test_an_erased_session_and_its_subagents_are_refused(owner):
    member = owner.member
    Tombstone.objects.create(
        organization=member.organization, owner=member, client="claude-code", source_id="one"
    )
    assert send(owner, ({}, FIRST)).status_code == 410
    assert send(owner, ({}, FIRST), agent_id="helper").json()["code"] == "session_erased"
    assert not Session.objects.exists()


def bomb():
    packed = io.BytesIO()
    with zstandard.ZstdCompressor(level=1).stream_writer(packed, closefd=False) as writer:
        writer.write(zstandard.decompress(upload_body("codex", "one", [({}, FIRST)])))
        for _ in range(256):
            writer.write(bytes(2**20))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: b"plain", 400, "zstd"),
        (lambda: zstandard.compress(b"[]\n"), 400, "header"),
        (lambda: zstandard.compress(b"[" * 10_000 + b"\n"), 400, "nested"),
        (lambda: zstandard.compress(b" " * 2**21), 413, "header"),
        (bomb, 400, "add up"),
        (lambda: upload_body("codex", "one", [({"size": 2**40}, FIRST)]), 413, "limit"),
        (lambda: upload_body("codex", "one", [({"size": 9}, FIRST)]), 400, "add up"),
        (lambda: upload_body("codex", "one", [({"end": 0}, FIRST)]), 400, "end after"),
        (lambda: upload_body("codex", "a\x00b", []), 400, "source_id"),
        (lambda: upload_body("codex", "a\ud800", []), 400, "header"),
        (lambda: upload_body("codex", "one", [], protocol=2), 426, "Update the server"),
        (lambda: upload_body("codex", "one", [], protocol=0), 426, "Update the client"),
        (lambda: upload_body("next-year", "one", []), 426, "Update the server"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(owner, body, status, cause):
    response = owner.send(body())
    assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json")
    assert cause in response.json()["detail"]
    assert not Session.objects.exists()


@pytest.mark.parametrize(
    ("length", "status"), [("", 411), (upload_format.UPLOAD_MAX_BYTES + 1, 413)]
)
def test_the_length_is_checked_before_the_body_is_read(owner, length, status):
    response = owner.client.post(
        "/api/v1/uploads", b"x", "application/zstd", CONTENT_LENGTH=str(length)
    )
    assert response.status_code == status


@pytest.mark.parametrize(
    ("module", "name", "error"),
    [
        (blobs, "put", EndpointConnectionError(endpoint_url="http://127.0.0.1")),
        (ingest.work, "owe", OperationalError()),
    ],
)
def test_nothing_is_acknowledged_while_a_store_is_down(owner, monkeypatch, module, name, error):
    def fail(*arguments, **options):
        raise error

    with monkeypatch.context() as outage:
        outage.setattr(module, name, fail)
        response = send(owner, ({}, FIRST))
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert not Blob.objects.exists()
    assert cursor(send(owner, ({}, FIRST))) == 8


def test_a_late_turn_costs_the_queries_of_an_early_one(owner, django_assert_max_num_queries):
    transcript = ClaudeTranscript().user("Begin").assistant("Begun")
    owner.upload(transcript)

    def turn():
        owner.upload(transcript.user("More").shell("ls", "a.py").assistant("Done"), run=False)
        run_pipeline("parse")

    with django_assert_max_num_queries(40) as early:
        turn()
    early_count = len(early)
    for _ in range(300):
        transcript.user("More").assistant("Done")
    turn()
    with django_assert_max_num_queries(early_count):
        turn()
    session = Session.objects.get()
    assert session.entry_count == Message.objects.count() == 614
    assert (session.message_count, session.tool_call_count) == (608, 3)


def test_progress_tells_when_history_is_searchable(owner, teammate):
    owner.upload(ClaudeTranscript().user("Hello"), run=False, live=False)
    assert owner.get("progress").json() == {
        "owed": {"parse": 1},
        "failing": {},
        "searchable": False,
        "done": False,
    }
    assert teammate.get("progress").json()["done"]
    run_pipeline()
    assert owner.get("progress").json()["done"]
