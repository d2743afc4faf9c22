import json

import pytest

from tests.transcripts.sessions import (
    COPILOT,
    CURSOR,
    GEMINI,
    LS,
    RESPONSE,
    VSCODE,
    Session,
    event,
    shutdown,
)


def test_copilot_pairs_a_call_told_twice_and_sees_its_failure():
    session = Session("copilot-cli", *COPILOT)
    assert [entry.kind for entry in session.entries] == ["user", "tool_call", "tool_result"]
    assert (session.entries[2].exit_code, session.entries[2].failed) == (2, True)
    assert (session.facts.ended, session.facts.cwd) == (True, "/src/shop")


def test_copilot_counts_tokens_once_however_they_are_reported():
    crashed = Session("copilot-cli", *COPILOT[:-1])
    assert crashed.tokens == (0, 9)
    assert crashed.send(COPILOT[-1]).tokens == (100, 9)
    assert crashed.send(shutdown("7", 150, 12)).tokens == (150, 12)
    assert crashed.send(shutdown("8", 10, 1)).tokens == (160, 13)
    usage = {"model": "m", "inputTokens": 100, "outputTokens": 9}
    recorded = Session(
        "copilot-cli", *COPILOT[:-1], event("u", "session.usage_record", usage=usage)
    )
    assert recorded.send(COPILOT[-1]).tokens == (100, 9)


def test_gemini_keeps_the_last_of_a_message_in_a_log_or_a_document():
    document = json.dumps(GEMINI[0] | {"messages": GEMINI[1:-1]}, indent=2).encode()
    for rows in (GEMINI, [document], document.splitlines(keepends=True)):
        session = Session("gemini-cli", *rows[:2]).send(*rows[2:])
        kinds = ["user", "context", "assistant", "tool_call", "tool_result"]
        assert [entry.kind for entry in session.entries] == kinds
        assert (session.entries[-1].exit_code, session.tokens) == (2, (70, 7))


def test_gemini_compression_is_a_boundary_that_loses_nothing():
    def message(name, kind, text):
        return {"id": name, "timestamp": "2026-03-02T10:00:00Z", "type": kind, "content": text}

    session = Session("gemini-cli", *GEMINI, message("a", "user", "So far: a build."))
    session.send(message("b", "gemini", "Got it. Thanks for the additional context!"))
    session.send(message("c", "gemini", "Running."), {"$patch": {"removeIds": ["u1", "g1"]}})
    assert session.texts("compaction") == ["So far: a build."]
    assert session.texts("user") == ["Build it"]
    assert [entry.copied for entry in session.of("assistant")] == [False, True]


@pytest.mark.parametrize("hooks_first", [True, False])
def test_cursor_takes_results_from_hooks(hooks_first):
    session = Session("cursor", *([] if hooks_first else CURSOR))
    call = {"tool_name": "Shell", "tool_input": {"command": "make"}}
    session.hook("postToolUseFailure", tool_use_id="1", error_message="broken", **call)
    session.hook("postToolUse", tool_use_id="2", tool_output='{"output":"ok","exitCode":0}', **call)
    session.send(*CURSOR, stream_id=2)
    results = {result.call_id: (result.text, result.failed) for result in session.of("tool_result")}
    assert [results[c.call_id] for c in session.of("tool_call")] == [
        ("broken", True),
        ("ok", False),
    ]
    assert session.texts("user") + session.texts("assistant") == ["Run it twice", "Running."]
    assert session.of("user")[0].at.isoformat() == "2026-03-02T20:01:00+00:00"


def test_cursors_database_stands_alone_or_completes_the_transcript():
    tool = {
        "name": "run_terminal_cmd",
        "rawArgs": '{"command":"make"}',
        "result": '{"output":"ok"}',
    }
    rows = [
        {"key": "composerData:s", "value": {"name": "Two builds"}},
        {"key": "bubbleId:s:1", "value": {"type": 1, "text": "Run it twice"}},
        {"key": "bubbleId:s:2", "value": {"type": 2, "toolFormerData": tool}},
    ]
    for transcript, calls in (([], 1), (CURSOR, 2)):
        session = Session("cursor", *transcript).send(*rows, stream="store")
        assert (session.facts.title, session.texts("user")) == ("Two builds", ["Run it twice"])
        (result,) = session.of("tool_result")
        assert (result.text, result.call_id) == ("ok", session.of("tool_call")[0].call_id)
        assert len(session.of("tool_call")) == calls


def test_vscode_replays_its_log():
    session = Session("vscode-copilot", *VSCODE[:3])
    assert session.texts("assistant") == ["ABC"]
    session.send(*VSCODE[3:])
    assert [entry.text for entry in session.entries] == ["Read it", "AD", "", "alpha", "a.py!"]
    assert (session.entries[3].tool.name, session.tokens) == ("read_file", (50, 0))
    assert b"draft" not in session.state
    assert session.send({"kind": 2, "k": RESPONSE, "i": 1}).texts("assistant") == ["A"]


def test_vscode_drops_nothing_when_rewritten_or_when_an_old_request_grows():
    requests = [{"requestId": f"n{n}", "message": {"text": f"Step {n}"}} for n in range(20)]
    session = Session("vscode-copilot", *VSCODE)
    session.send({"kind": 0, "v": {"requests": requests}}, stream_id=2)
    session.send({"kind": 2, "k": RESPONSE, "v": [{"value": "Late"}]}, stream_id=2)
    assert len(session.of("user")) == 21
    assert session.texts("assistant") == ["AD", "a.py!", "Late"]


def test_vscode_takes_results_from_hooks():
    session = Session("vscode-copilot", *COPILOT[:4])
    session.hook("PostToolUse", tool_use_id="c1__vscode-9", tool_name="bash", tool_response="a.py")
    session.send(event("5", "tool.execution_complete", success=True, **LS))
    assert [(e.call_id, e.text) for e in session.entries[1:]] == [("c1", ""), ("c1", "a.py")]


def test_vscode_without_a_transcript_keeps_the_prompts_that_hooks_saw():
    session = Session("vscode-copilot").hook("UserPromptSubmit", prompt="Fix the cart")
    session.hook("UserPromptSubmit", prompt="In the file", transcript_path="/chat.jsonl")
    assert session.texts("user") == ["Fix the cart"] and session.facts.title == "Fix the cart"


@pytest.mark.parametrize("shape", ["{hook}\n\n{typed}", "{typed}{hook}", "{hook}\n\n{typed}{hook}"])
def test_gemini_keeps_a_prompt_on_either_side_of_a_hooks_context(shape):
    text = shape.format(hook="<hook_context>Mind the gap</hook_context>", typed="Fix the cart")
    session = Session("gemini-cli", {"id": "u1", "type": "user", "content": [{"text": text}]})
    assert session.texts("user") == ["Fix the cart"]
    assert "".join(entry.text for entry in session.entries) == text
