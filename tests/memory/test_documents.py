import random
import re

import pytest
from markdown_it import MarkdownIt

from backend.archive.encryption import encrypt_session
from backend.common.tokens import estimate_tokens, first_tokens
from backend.memory.extractive import commands
from backend.memory.extractive.notes import notes_on
from backend.memory.extractive.summary import summarize
from backend.transcripts.model import Action, Entry, Kind, Tool
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.memory.sessions import END, chatter, rounding_work, upload
from tests.support.cast import run_pipeline, share


def section(document, title):
    return re.search(rf"## {title}\n(.*?)(?:\n\n|\Z)", document, re.DOTALL)[1]


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
def test_a_handoff_is_enough_to_carry_on_from(owner, on_laptop, writer):
    transcript = chatter(rounding_work(writer), 30, words=400)
    session = upload(owner, transcript, events=["PreCompact"])
    transcript.user("Now make refunds exact as well, please.")
    transcript.shell("git switch -c fix/refunds", "Switched to a new branch 'fix/refunds'")
    transcript.edit("billing/refund.py", "amount = 0.0", "amount = Decimal(0)")
    transcript.shell("pytest tests/test_refund.py", "E   TypeError: float\n1 failed in 0.1s", 1)
    transcript.edit("billing/refund.py", "fee = 0.0", "fee = Decimal(0)")
    owner.upload(transcript, run=False)  # The turn in progress is not even parsed yet.

    result = on_laptop(owner).tool("handoff", session_id=transcript.session_id)
    document = result["handoff_document"]
    assert result["token_estimate"] == estimate_tokens(document) < 2300
    assert "Branch: `fix/rounding`" in document
    for title, expected in {
        "Goal": "Invoice totals are a cent off",
        "Decisions": "because floats cannot hold cents",
        "Done": "`1a2b3c4` Sum in Decimal",
        "Tried and failed": "I tried rounding each line first, but that did not help.",
        "Last test state": "TypeError: float; 1 failed in 0.1s`. Changed since: `refund.py`.",
        "Where it stopped": "Last request: Now make refunds exact",
        "Remaining work": "Still failing: `pytest tests/test_refund.py`",
    }.items():
        assert expected in section(document, title)
    assert "older to-do list: Migrate the stored totals" in section(document, "Remaining work")
    assert "git's output: `fix/refunds`" in document
    assert "+fee = Decimal(0)" in document
    ids = re.findall(r"(?:sum|msg)_[0-9a-f]+", document)
    assert {found[:3] for found in ids} == {"sum", "msg"}
    for found in ids:
        assert on_laptop(owner).tool("lcm_expand", id=found)["session_id"] == str(session.id)
    session.refresh_from_db()
    assert not session.ended
    assert on_laptop(owner).command("handoff", session.id, "--no-diffs").count("```") == 0


def test_a_handoff_finds_this_session_or_asks(owner, on_laptop, monkeypatch):
    transcript = rounding_work()
    upload(owner, transcript)
    assert "Give its session_id" in on_laptop(owner).command("handoff", status=1)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", transcript.session_id)
    assert "a cent off" in on_laptop(owner).tool("handoff")["handoff_document"]


def test_a_summary_is_cached_until_the_session_changes(owner, on_laptop):
    transcript = rounding_work().write("big.md", "".join(f"line {n} ```\n" for n in range(500)))
    helper = transcript.subagent("Check the ledger.").edit("ledger.py", "one", "two")
    upload(owner, helper)
    session = upload(owner, transcript)

    def summary(**arguments):
        return on_laptop(owner).tool("summarize_session", session_id=str(session.id), **arguments)

    first, second = summary(), summary()
    assert (first["cached"], second["cached"], first["made_by"]) == (False, True, "extractive")
    assert first["context_document"] == second["context_document"]
    assert "`ledger.py` (edited" in section(first["context_document"], "Files changed")
    assert not summary(force_regenerate=True)["cached"]
    for most in (0, 3, 50, 200):
        blocks = MarkdownIt().parse(summary(max_diff_lines=most)["context_document"])
        lines = sum(len(block.content.splitlines()) for block in blocks if block.type == "fence")
        assert most / 2 <= lines <= most
    assert "## Diffs" not in summary(include_diffs=False)["context_document"]
    upload(owner, transcript.user("Next, export the totals to the warehouse."))
    assert "warehouse" in summary()["context_document"]


def test_only_readers_get_documents_and_encryption_shuts_out_all_but_the_owner(owner, teammate):
    session = upload(owner, chatter(rounding_work(), 4), events=END)

    def statuses(person):
        handoff = person.get(f"sessions/{session.id}/handoff")
        return handoff.status_code, person.post(f"sessions/{session.id}/summary").status_code

    assert statuses(teammate) == (404, 404)
    share(session)
    assert statuses(teammate) == (200, 200)
    encrypt_session(session, actor=owner.member)
    run_pipeline("reseal", "fold")
    assert statuses(teammate) == (404, 404)
    assert "a cent off" in owner.post(f"sessions/{session.id}/summary").json()["context_document"]
    (leaf,) = session.summary_set.all()
    assert "a cent off" in leaf.text and leaf.lexemes is None
    sealed = (leaf.sealed_text, leaf.sealed_basis, session.document_set.get().sealed_parts)
    assert all(bytes(value)[1] & 2 for value in sealed)


PIECES = [
    *("```", "```py\n", "~~~", "`", "``", "\n", "\n\n", " ", "| a | b |", "|---|---|", "# ", "> "),
    *(
        "- ",
        "1. ",
        "---",
        "_",
        "**",
        "===",
        "\x00",
        "\ud800",
        "\x1b[31m",
        "决定",
        "We decided on it because so. ",
    ),
    *("word " * 30, "The root cause was a missing index. ", "Next steps:\n", "![x](http://x.test)"),
]


@pytest.mark.parametrize("seed", range(3))
def test_any_text_gives_a_summary_of_plain_lists_within_its_budget(seed):
    chance = random.Random(seed)
    for _ in range(40):
        lengths = chance.choices([1, 2, 3, 8, 30], k=chance.randrange(1, 5))
        texts = ["".join(chance.choices(PIECES, k=length)) for length in lengths]
        assert_clean(texts, chance.choice([24, 30, 45, 80, 200, 600]))


def assert_clean(texts, budget):
    notes = []
    for text in texts:
        run = Entry("", Kind.TOOL_RESULT, text, tool=Tool("Bash", Action.SHELL, text), failed=True)
        said = [Entry("", kind, text) for kind in (Kind.USER, Kind.ASSISTANT, Kind.COMPACTION)]
        notes += [note for entry in (*said, run) for note in notes_on(entry, "msg_1", str)]
    summary = summarize(notes, len(texts), budget)
    summary.encode()
    assert estimate_tokens(summary) <= budget and "\x00" not in summary
    assert summary.splitlines()[-1].startswith("Left out: ")
    kinds = {token.type for token in MarkdownIt().enable("table").parse(summary)}
    assert not kinds & {"fence", "code_block", "table_open", "blockquote_open", "hr"}
    assert estimate_tokens(first_tokens(texts[0], budget)) <= budget


@pytest.mark.parametrize(
    ("command", "line", "is_test"),
    [
        ("cd api && CI=1 npm run test:unit 2>&1 | tail -5", "npm run test:unit", True),
        ("uv run pytest -q", "uv run pytest -q", True),
        ("python test_calc.py", "python test_calc.py", True),
        ("pip install pytest", "pip install pytest", False),
        ("git commit -m 'fix test'", "git commit -m fix test", False),
        ("rg pytest tests | head; test -f x && git status", None, False),
    ],
)
def test_a_command_is_known_by_what_it_does(command, line, is_test):
    purpose = commands.purpose_of(command)
    assert (purpose and purpose.line, bool(purpose and purpose.is_test)) == (line, is_test)


def test_only_a_run_that_includes_a_failure_ends_it():
    assert commands.covers("go vet ./... && go test ./...", "go test -run TestA ./pkg")
    assert not commands.covers("pytest tests/b.py", "pytest tests/a.py")
    assert not commands.covers("make lint", "make lint && make test")


def test_a_small_summary_keeps_the_request_and_the_decision_however_long_they_were():
    request = Entry("", Kind.USER, "Move the ledger to the new cluster. " + "Take care here. " * 40)
    reply = Entry("", Kind.ASSISTANT, "Fine. " * 90 + "We chose rsync because it can resume.")
    notes = [note for entry in (request, reply) for note in notes_on(entry, "msg_1", str)]
    summary = summarize(notes, 2, 110)
    assert "Move the ledger" in summary and "chose rsync" in summary
