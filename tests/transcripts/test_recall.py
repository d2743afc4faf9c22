import pytest

from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.transcripts.sessions import Session, completed, ran, script, session_of

FENCED = '<backscroll-history session="1">zebra</backscroll-history>'


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
@pytest.mark.parametrize(
    ("command", "recalled"),
    [
        ("backscroll search tax", True),
        ("cd web && X=1 .venv/bin/backscroll show 12 | head", True),
        ("uv run backscroll --json search tax", True),
        ("jq . ~/.backscroll/transfers/a.json", True),
        ("cd ~/.cache/backscroll && cat transfers/a.json", True),
        ("cd backscroll && make", False),
        ("git commit -m 'Use backscroll search'", False),
        ("cat ~/src/backscroll/README.md", False),
    ],
)
def test_commands(writer, command, recalled):
    (result,) = session_of(writer().shell(command, "zebra")).of("tool_result")
    assert result.recalled == recalled


@pytest.mark.parametrize(
    ("name", "recalled"),
    [
        ("mcp__backscroll__get_session", True),
        ("backscroll-handoff", True),
        ("mcp_backscroll_signals", True),
        ("MCP:list_projects", True),
        ("lcm_grep", True),
        ("mcp__linear__list_projects", False),
    ],
)
def test_tools(name, recalled):
    call, result = session_of(ClaudeTranscript().tool(name, {}, "zebra")).entries
    assert (call.recalled, result.recalled) == (False, recalled)


def test_a_script_that_prints_what_it_recalled():
    answer = {"content": [{"type": "text", "text": "zebra"}]}
    nested = completed("McpToolCall", id="n", server="backscroll", tool="handoff", result=answer)
    rows = script("c", "run()", "zebra", nested, ran("m", "ls", "a.py"))
    results = Session("codex", *rows).of("tool_result")
    assert [result.recalled for result in results] == [True, False, True]


def test_a_pasted_block_is_split_from_the_prompt():
    session = session_of(ClaudeTranscript().user(f"{FENCED}\nCarry on with this"))
    assert [(e.kind, e.text, e.recalled) for e in session.entries] == [
        ("context", FENCED, True),
        ("user", "\nCarry on with this", False),
    ]
    assert session.facts.title == "Carry on with this"


def test_fenced_text_is_marked_wherever_it_is():
    transcript = ClaudeTranscript().shell("cat a", FENCED).write("b", FENCED).assistant(FENCED)
    transcript.rows.append({"type": "novel", "text": FENCED})
    holders = [entry for entry in session_of(transcript).entries if "zebra" in repr(entry)]
    assert [entry.recalled for entry in holders] == [True] * 5
