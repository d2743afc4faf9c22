import copy

import pytest

from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.compression.markers import footer
from tests.transcripts.sessions import Session, session_of

PREVIEW = "<persisted-output>\nOutput too large. Full output saved to: /h/tool-results/b1.txt\n\n1"
MARKER = "cut_123456789012345"


def test_a_reply_over_several_rows_counts_once_with_its_last_output():
    transcript = ClaudeTranscript().assistant("a", 10, 3).assistant("b", 10, 150)
    for row in transcript.rows:
        row["message"]["id"] = "msg_1"
    session = Session("claude-code", transcript.rows[0]).send(transcript.rows[1])
    assert session.tokens == (10, 150)
    assert session.usage["msg_1"].entry_key == session.entries[0].key


def test_a_fork_shares_fingerprints_and_spends_only_its_own_tokens():
    parent = ClaudeTranscript().user("Start here").assistant("a", 10, 1)
    first, second = session_of(parent), session_of(parent.fork().assistant("b", 20, 2))
    assert [e.fingerprint for e in second.entries[:2]] == [e.fingerprint for e in first.entries]
    assert all(item.fingerprint for item in [*second.entries, *second.usage.values()])
    assert (second.tokens, second.facts.forked_from) == ((20, 2), parent.session_id)


@pytest.mark.parametrize("whole_first", [True, False])
@pytest.mark.parametrize("shown", [PREVIEW, f"1 {footer(MARKER)}"])
def test_a_shortened_result_gets_its_whole_text(whole_first, shown):
    rows = ClaudeTranscript().shell("seq 3", shown).shell("again", shown).rows
    session = Session("claude-code", *([] if whole_first else rows))
    if shown == PREVIEW:
        session.send(b"1\n2\n3\n", stream="side/b1.txt")
    else:
        session.hook("Compressed", marker=MARKER, mode="on", original="1\n2\n3\n")
    session.send(*rows, stream_id=2).send(*rows, stream_id=3)
    results = [(entry.text, entry.seen) for entry in session.of("tool_result")]
    assert results == [("1\n2\n3\n", shown), (shown, None)]
    assert not session.of("context")


@pytest.mark.parametrize("order", ["rrhh", "hhrr", "rhrh", "hrrh"])
def test_one_text_may_be_shortened_twice(order):
    shown = f"1 {footer(MARKER)}"
    transcript = ClaudeTranscript().shell("echo", MARKER)
    session = Session("claude-code", *transcript.rows)
    session.hook("Compression", mode="on")
    for step in order:
        if step == "r":
            session.send(*transcript.shell("seq 3", shown).rows[-2:])
        else:
            session.hook("Compressed", marker=MARKER, mode="on", original="1 2 3")
    assert [entry.text for entry in session.of("tool_result")] == [MARKER, "1 2 3", "1 2 3"]
    assert session.facts.extra["compression"] == "on" and not session.of("context")


def test_a_result_may_come_before_its_call():
    call, result = ClaudeTranscript().write("a.py", "x\n").rows
    (entry,) = Session("claude-code", result).send(call).of("tool_result")
    assert (entry.tool.name, entry.files[0].path) == ("Write", "/src/shop/a.py")


def test_an_edit_has_true_line_numbers_and_a_failed_one_touches_nothing():
    hunk = {"oldStart": 7, "oldLines": 1, "newStart": 7, "newLines": 2, "lines": ["-a", "+b", "+c"]}
    details = {"filePath": "C:\\shop\\a.py", "structuredPatch": [hunk]}
    transcript = ClaudeTranscript().tool("Edit", {}, "ok", details=details)
    transcript.tool("Edit", {"file_path": "b.py", "old_string": "a"}, "not found", failed=True)
    done, refused = session_of(transcript).of("tool_result")
    assert [(f.path, f.start_line, f.end_line) for f in done.files] == [("C:/shop/a.py", 7, 8)]
    assert (refused.failed, refused.files) == (True, [])


def test_only_what_a_person_typed_is_a_prompt_or_a_title():
    transcript = ClaudeTranscript().user("<command-name>/clear</command-name>").user("Skill text")
    transcript.rows[-1]["isMeta"] = True
    transcript.user("<system-reminder>Be brief.</system-reminder>\nWhy is <b> bold?")
    transcript.rows[-1]["novel"] = 1
    hook = {"type": "hook_additional_context", "content": ["Hint"]}
    transcript.rows += [{"type": "attachment", "attachment": hook}, {"type": "api-request-blob"}]
    session = session_of(transcript)
    labels = ["command", "instructions", "reminder", "", "hook_context"]
    assert [entry.label for entry in session.entries] == labels
    assert session.texts("user") == [session.facts.title] == ["Why is <b> bold?"]
    assert session.entries[2].extra["novel"] == 1
    assert session.send({"type": "ai-title", "aiTitle": "Bold"}).facts.title == "Bold"


def test_a_leading_summary_is_the_title_only_of_its_own_session():
    rows = ClaudeTranscript().user("Start here").rows
    summary = {"type": "summary", "summary": "Tax rules", "leafUuid": rows[0]["uuid"]}
    assert Session("claude-code", summary, *rows).facts.title == "Tax rules"
    other = ClaudeTranscript().user("Start here").rows
    assert Session("claude-code", summary, *other).facts.title == "Start here"


def test_an_image_is_a_placeholder():
    row = copy.deepcopy(ClaudeTranscript().user("").rows[0])
    row["message"]["content"] = [{"type": "image", "source": {"data": "QUJD" * 100}}]
    (entry,) = Session("claude-code", row).entries
    assert entry.text == "[image]"
    assert "QUJD" not in repr(entry)


def test_a_sub_agent_learns_which_call_made_it():
    session = session_of(ClaudeTranscript().subagent("Check the tax table"))
    session.send({"toolUseId": "toolu_1", "description": "Tax"}, stream="side/agent-a.meta.json")
    assert (session.facts.spawned_by, session.facts.title) == ("toolu_1", "Tax")
    assert [(e.kind, e.agent) for e in session.entries] == [("user", "")]


def test_counts_may_be_written_as_text_or_with_a_point():
    assert session_of(ClaudeTranscript().assistant("a", "10", 150.0)).tokens == (10, 150)
