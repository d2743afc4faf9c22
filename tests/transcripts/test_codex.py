from backend.transcripts.writers import CodexTranscript
from tests.transcripts.sessions import CODE_MODE, Session, codex, item, session_of, token_count

PARENT, CHILD = "019d0000-0000-7000-8000-000000000001", "019d0002-0000-7000-8000-000000000002"


def test_code_mode_has_each_real_call_and_counts_each_shown_text_once():
    results = Session("codex", *CODE_MODE[:7]).of("tool_result")
    assert [(r.tool.target, r.text, r.seen, r.failed) for r in results] == [
        ("cat a.py", "alpha", "ONE", False),
        ("", "ONE", "", False),
        ("ls", "x", "", False),
        ("make", "", "", True),
        ("", "TWO", "TWO", False),
    ]
    assert results[0].files[0].path == "/src/shop/a.py"


def test_a_slow_command_gets_its_whole_output_and_exit_code_when_it_ends():
    (result,) = Session("codex", *CODE_MODE[7:]).of("tool_result")
    assert (result.text, result.exit_code, result.failed) == ("building\nfailed", 2, True)
    assert result.seen.endswith("Output:\nbuil")


def test_repeated_totals_count_once():
    rows = [token_count(100, 100), token_count(100, 100), token_count(250, 150)]
    assert Session("codex", *rows).tokens == (250, 0)


def test_a_fork_that_repeats_its_parent_repeats_its_usage_fingerprints():
    rows = [codex("session_meta", id="parent"), token_count(100, 100)]
    parent = Session("codex", *rows)
    child = Session("codex", codex("session_meta", id="child"), *rows, token_count(150, 50))
    usage = [*parent.usage.values(), *child.usage.values()]
    assert sum({u.fingerprint: u.input_tokens for u in usage}.values()) == 150


def test_copied_turns_are_told_by_their_ids():
    def turn(turn_id, text, total):
        started = codex("event_msg", type="task_started", turn_id=turn_id)
        return [started, item("message", role="user", content=text), token_count(total, 50)]

    rows = [codex("session_meta", id=CHILD), codex("session_meta", id=PARENT)]
    rows += turn(PARENT, "The parent's task", 50) + turn(CHILD, "The child's task", 100)
    session = Session("codex", *rows, agent_id=CHILD)
    assert [entry.copied for entry in session.entries] == [True, False]
    assert (session.tokens, session.facts.title) == ((50, 0), "The child's task")


def test_a_fork_that_copies_nothing_says_what_it_inherits():
    parent = CodexTranscript().user("Start here")
    facts = session_of(parent.fork().user("Go on")).facts
    assert (facts.forked_from, facts.inherits_before) == (parent.session_id, len(parent.rows))


def test_a_message_told_twice_is_kept_once_and_the_vendors_prompt_not_at_all():
    echo = codex("event_msg", type="agent_message", message="Done.")
    reply = item("message", role="assistant", content=[{"text": "Done."}])
    prompt = item("message", role="developer", content="<permissions instructions>")
    assert Session("codex", echo).texts("assistant") == ["Done."]
    assert [e.text for e in Session("codex", prompt, echo).send(reply).entries] == ["Done."]


def test_a_huge_compaction_leaves_nothing_huge():
    huge = codex("compacted", message="", replacement_history=[{"image_url": "A" * 60_000_000}])
    session = Session("codex", huge, item("message", role="user", content="Next"))
    assert [entry.kind for entry in session.entries] == ["compaction", "user"]
    assert len(repr(session.entries)) + len(session.state) < 5000


def test_the_first_format_had_no_envelope():
    call = {"type": "function_call", "name": "shell", "call_id": "c"}
    call["arguments"] = '{"command": ["bash", "-lc", "make"]}'
    output = '{"output": "no", "metadata": {"exit_code": 2}}'
    header = {"id": PARENT, "git": {"repository_url": "https://me:secret@example.com/shop.git"}}
    answer = {"type": "function_call_output", "call_id": "c", "output": output}
    session = Session("codex", header, {"record_type": "state"}, call, answer)
    assert [(e.tool.target, e.text, e.exit_code) for e in session.entries[1:]] == [
        ("make", "no", 2)
    ]
    assert session.facts.remote == "https://example.com/shop.git"
