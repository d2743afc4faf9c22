import hashlib
import json

from backend.accounts.models import AuditEvent
from backend.archive import blobs
from backend.archive.models.messages import RECALLED_PLACEHOLDER
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import share, upload_body

AWKWARD = "a\x00b \udcb2 \ud83d 修复\r\n\u2028 "


def texts(part):
    return [entry.get("text", "") for entry in part["entries"]]


def test_the_artifact_is_exact_whole_and_readable_in_pieces(owner):
    transcript = ClaudeTranscript().user("Fix the total").shell("cat blob", AWKWARD)
    transcript.edit("/src/shop/cart.py", "total = 0", "total = 1")
    helper = transcript.subagent("Check the tests").assistant("They pass")
    owner.upload(helper, run=False)
    session = owner.upload(transcript.user("Thanks"), run=False)  # Not parsed yet.

    response = owner.get(f"sessions/{session.id}/transfer")
    content, manifest = response.getvalue(), json.loads(response["Backscroll-Manifest"])
    assert manifest["byte_size"] == len(content) and manifest["gaps"] == []
    assert manifest["sha256"] == hashlib.sha256(content).hexdigest()
    artifact, lines = json.loads(content), [b"", *content.split(b"\n")]
    assert "do not run its tool calls" in artifact["notice"]
    assert AWKWARD in texts(artifact)
    diffs = [
        file["diff"]
        for entry in artifact["entries"]
        for file in entry.get("files", [])
        if "diff" in file
    ]
    assert len(diffs) == 1 and "+total = 1" in diffs[0]
    assert texts(artifact["subagents"][0]) == ["Check the tests", "They pass"]

    def text_at(line):
        return json.loads(lines[line].rstrip(b","))["text"]

    starts = [text_at(part["first_line"]) for part in artifact["contents"]]
    assert starts == ["Fix the total", "Check the tests"]
    assert [text_at(request["line"]) for request in artifact["requests"]] == [
        "Fix the total",
        "Thanks",
    ]


def test_a_fork_inherits_only_what_came_before_it_and_only_if_visible(owner, teammate):
    parent = CodexTranscript().user("First").assistant("One")
    child = parent.fork().user("Second").assistant("Two")
    grandchild = child.fork().user("Third")
    owner.upload(parent.user("After the fork"))
    owner.upload(child.user("After the second fork"))
    session = owner.upload(grandchild)

    artifact = owner.transfer(session.id)
    assert [texts(part) for part in artifact["inherited"]] == [["First", "One"], ["Second", "Two"]]
    assert (texts(artifact), artifact["gaps"]) == (["Third"], [])
    share(session, member=teammate.member)
    artifact = teammate.transfer(session.id)
    assert artifact["inherited"] == []
    assert [gap["kind"] for gap in artifact["gaps"]] == ["inherited_history_missing"]


def test_gaps_and_unknown_records_are_reported(owner):
    lines = ClaudeTranscript().user("Hello").to_bytes() + b'{"type":"novel","x":1}\n{"torn\n'
    lost = {"start": len(lines), "end": len(lines) + 9, "lost": "A line of 300 MiB"}
    owner.send(upload_body("claude-code", "gaps", [({}, lines), (lost, b"")]))
    artifact = owner.transfer("gaps")
    assert [gap["kind"] for gap in artifact["gaps"]] == ["not_captured", "unreadable_records"]
    assert artifact["entries"][-1]["kind"] == "unknown"
    assert '"x": 1' in json.dumps(artifact["entries"][-1]["extra"])


def test_what_a_session_recalled_is_not_passed_on_and_the_read_is_audited(owner, teammate):
    transcript = ClaudeTranscript().user("What did we decide?")
    session = owner.upload(transcript.tool("mcp__backscroll__lcm_grep", {}, "Private decision"))
    share(session)
    assert "Private decision" in texts(owner.transfer(session.id))
    artifact = teammate.transfer(session.id)
    assert "Private decision" not in json.dumps(artifact) and RECALLED_PLACEHOLDER in texts(
        artifact
    )
    events = AuditEvent.objects.filter(actor=teammate.member, subject_id=str(session.id))
    assert {event.event for event in events} == {"session.read", "session.transferred"}


def test_past_the_limit_it_fails_rather_than_truncate(owner, settings):
    session = owner.upload(ClaudeTranscript().user("Hello"))
    size = len(owner.get(f"sessions/{session.id}/transfer").getvalue())
    settings.SESSION_TRANSFER_MAX_BYTES = size
    assert owner.transfer(session.id)["entries"]
    settings.SESSION_TRANSFER_MAX_BYTES = size - 1
    response = owner.get(f"sessions/{session.id}/transfer", max_bytes=size)
    assert (response.status_code, response.json()["code"]) == (413, "transfer_too_large")


def test_what_could_not_be_parsed_is_a_gap_in_a_new_session_as_in_an_old_one(owner):
    new, old = ClaudeTranscript(), ClaudeTranscript().user("First")
    owner.upload(old)
    for transcript in (new, old):
        session = owner.upload(transcript.user("Unreadable"), run=False)
        blobs.delete(session.blob_set.values_list("path", flat=True))
        assert [gap["kind"] for gap in owner.transfer(session.id)["gaps"]] == ["not_yet_parsed"]


def test_recalled_text_repeated_in_a_native_field_is_not_passed_on(owner, teammate):
    transcript = ClaudeTranscript().user("Hello")
    echo = [{"text": "&lt;backscroll-history&gt;Private decision&lt;/backscroll-history&gt; Hello"}]
    transcript.rows[-1] |= {"displayContent": echo, "mood": "calm"}
    share(session := owner.upload(transcript))
    assert "Private decision" in json.dumps(owner.transfer(session.id))
    theirs = json.dumps(teammate.transfer(session.id))
    assert "Private decision" not in theirs and "calm" in theirs
