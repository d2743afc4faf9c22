"""However a transcript is cut into uploads, and whichever are repeated, it is the same session."""

import io
from itertools import count

import httpx
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from backend.archive.models import Session
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from hooks_installer.capture import reading
from hooks_installer.capture.parcel import Parcel
from hooks_installer.clients.sources import SessionKey
from tests.support.cast import run_pipeline
from tests.support.machine import held, offline, write
from tests.support.secrets import made_up_secrets

FATES = ("arrives", "offline", "answer lost", "sent twice", "laptop forgets")


def story(writer):
    return (
        writer("5f0c2a7e-0000-4000-8000-000000000001")
        .user("Fix the cart, 修复")
        .thinking("Look first")
        .read("cart.py", "total = 0\n")
        .shell("env", made_up_secrets()[0][0], exit_code=1)
        .edit("cart.py", "total = 0", "total = 1")
        .assistant("Fixed.")
        .compact("The cart was fixed")
        .user("Thanks")
        .assistant("Welcome.")
    )


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
def test_through_the_real_server(machine, owner, writer, tmp_path):
    transcript, numbers = story(writer), count()
    whole = transcript.to_bytes()

    def meet(fate, request):
        if fate == "offline":
            offline(request)
        if fate in ("answer lost", "sent twice"):
            machine.network.deliver(request)
        if fate == "answer lost":
            raise httpx.ReadTimeout("")

    def upload(steps):
        Session.objects.all().delete()  # Or this one would be a copy of the last.
        name = f"session-{next(numbers)}"
        for cut, fate in [*sorted(steps), (len(whole), "arrives")]:
            machine.network.fault = lambda request, fate=fate: meet(fate, request)
            if fate == "laptop forgets":
                for path in machine.home.glob("spool/*/sessions/*.json"):
                    path.unlink()
            path = write(tmp_path / f"{name}.jsonl", whole[:cut])
            machine.turn(transcript, "PostToolUse", save=path, session_id=name)
            run_pipeline("parse")
        artifact = owner.transfer(name)
        entries = [entry | {"id": None} for entry in artifact["entries"]]
        return held(name), entries, artifact["usage"], artifact["gaps"]

    at_once = upload([])
    assert len(at_once[1]) >= 9 and b"[REDACTED:" in at_once[0][0]
    line_ends = [at for at, byte in enumerate(whole) if byte == ord("\n")]
    cuts = st.integers(0, len(whole)) | st.sampled_from(line_ends)

    @settings(
        max_examples=6,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(st.tuples(cuts, st.sampled_from(FATES)), min_size=3, max_size=5))
    def check(steps):
        assert upload(steps) == at_once

    check()
    assert not machine.log


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    lines=st.lists(st.sampled_from([b'{"a":1}', b'{"a":{"b":2}}', b"", b"torn{"]), max_size=8),
    ending=st.sampled_from([b"\n", b"\r\n"]),
    mark=st.sampled_from([b"", b"\xef\xbb\xbf"]),
    cuts=st.lists(st.integers(0, 100), max_size=6),
)
def test_reading_gives_each_record_once_wherever_the_writer_pauses(lines, ending, mark, cuts):
    whole = mark + b"".join(line + ending for line in [*lines, b"{}"])
    records, cursor = [], 0
    for size in [*sorted(min(cut, len(whole)) for cut in cuts), len(whole)]:
        for run in reading.read_lines(io.BytesIO(whole[:size]), cursor, size, is_final=False):
            assert run.start == cursor
            records, cursor = records + run.records, run.end
    assert [record.rstrip(b"\r\n") for record in records] == [*lines, b"{}"]
    assert not whole[cursor:].strip()


def test_a_parcel_is_cut_by_source_bytes_though_redaction_changed_its_size():
    parcel = Parcel(SessionKey("codex", "s"), "transcript", "g", "lines", 100, [50, 5, 20])
    parcel.data = b"[REDACTED]\nbbbb\n[REDACTED]\n"
    rest, first = parcel.after(150), parcel.first_records(20)
    assert (rest.start, rest.end, rest.data) == (150, 175, b"bbbb\n[REDACTED]\n")
    assert (parcel.after(149).end, parcel.after(149).data) == (175, rest.data)
    assert (parcel.after(174).end, parcel.after(174).data) == (175, b"")
    assert (first.start, first.end, first.data) == (100, 155, b"[REDACTED]\nbbbb\n")
