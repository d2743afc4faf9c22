"""Small requests that stand for huge ones, sent to a server whose processes may not grow much."""

import contextlib
import io
import itertools
import resource

import pytest
import zstandard

from backend.transcripts.writers import ClaudeTranscript
from tests.support import processes
from tests.support.secrets import made_up_secrets
from tests.support.uploads import requests_in, send, upload_body
from tests.support.waiting import eventually

MIB = 2**20
# Far less than the bombs would take if they were believed.
ROOM_BYTES = 512 * MIB
_teams = itertools.count()


def endless(start, filler):
    packed = io.BytesIO()
    with zstandard.ZstdCompressor(level=1).stream_writer(packed, closefd=False) as writer:
        writer.write(start)
        for _ in range(2048):
            writer.write(filler * MIB)
    return packed.getvalue()


def upload(content, **fields):
    return upload_body("claude-code", "one", [(fields, content)])


def wide():
    return b'{"a":[' + b"{}," * (16 * MIB) + b"{}]}\n"


def secrets():
    key = next(secret for _, secret in made_up_secrets() if secret.startswith("AKIA"))
    return f"{key} ".encode() * 2 * MIB


REFUSED = {
    "a decompression bomb": (
        "uploads",
        lambda: endless(zstandard.decompress(upload(b"{}\n")), b"\0"),
        "add up",
    ),
    "a declared bomb": ("uploads", lambda: upload(b"{}\n", size=2**31), "limit"),
    "an endless line": ("uploads", lambda: endless(b"{", b" "), "longer than 1 MiB"),
    "a deep header": ("uploads", lambda: zstandard.compress(b"[" * 10_000 + b"\n"), "nested"),
    "tiny records": ("uploads", lambda: upload(b"{}\n" * (32 * MIB)), "fewer records"),
    "wide records": ("uploads", lambda: upload(wide() * 2), "fewer records"),
    "secrets": ("uploads", lambda: upload(secrets()), "redaction rules"),
    "a deep session": ("sessions", lambda: b"[" * 10_000, "nested"),
    "a wide session": ("sessions", wide, "too much JSON"),
    "a long query": ("search", lambda: b'{"query":"%s"}' % (b"word " * 100_000), "20000"),
    "a huge query": ("search", lambda: b'{"query":"%s"}' % (b"word " * 2 * MIB), "limit"),
}


@contextlib.contextmanager
def memory_cap(pid):
    before = {each: resource.prlimit(each, resource.RLIMIT_DATA) for each in processes.family(pid)}
    for each, (_, hard) in before.items():
        cap = processes.data_bytes(each) + ROOM_BYTES
        resource.prlimit(each, resource.RLIMIT_DATA, (cap, hard))
    try:
        yield
    finally:
        for each in processes.family(pid):  # One that was replaced has inherited the cap.
            resource.prlimit(each, resource.RLIMIT_DATA, before[pid])
    assert processes.family(pid) == list(before), "A process died."


@pytest.fixture
def api(server):
    team = f"capped{next(_teams)}"
    key = server.adduser(f"owner@{team}.test", team)
    with server.api(key) as api, memory_cap(server.pid("web")), memory_cap(server.pid("worker")):
        yield api


def test_each_is_refused_with_its_cause(api):
    for name, (route, body, cause) in REFUSED.items():
        answer = api.post(route, content=body(), headers={"Content-Type": "application/json"})
        assert answer.status_code in (400, 413), name
        assert cause in answer.json()["detail"], name
    assert api.get("search", params={"query": "word " * 2000}).status_code == 414


def test_a_record_that_cannot_be_read_costs_no_other(api):
    transcript = ClaudeTranscript().user("Before")
    session_id = send(api, transcript).json()["session_id"]
    start, first = len(transcript.to_bytes()), transcript.to_bytes()
    records = [b'{"a":' * 10_000 + b"1" + b"}" * 10_000 + b"\n", wide(), b"{}" * 24 * MIB + b"\n"]
    for content in [*records, transcript.user("After").to_bytes().removeprefix(first)]:
        body = upload_body(transcript.client, transcript.session_id, [({"start": start}, content)])
        api.post("uploads", content=body).raise_for_status()
        start += len(content)
    progress = eventually(
        lambda: (now := api.get("progress").json())["searchable"] and now, "the session's parsing"
    )
    assert not progress["failing"]
    assert requests_in(api, session_id) == ["Before", "After"]
