"""Each detector meets its pattern and its innocent lookalikes, written as real transcripts."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.conf import settings

from backend.insights.signals import digesting
from backend.insights.signals.detectors import detect
from backend.insights.signals.loading import wants_a_change
from backend.insights.signals.trace import Digest, Trace, Window
from backend.transcripts.model import Records
from backend.transcripts.parsing import parse
from backend.transcripts.writers import ClaudeTranscript

START = datetime(2026, 3, 2, tzinfo=UTC)
ME, YOU, PROJECT, WEB, DATA = (uuid4() for _ in range(5))
CODE = "".join(f"line {number} of the module\n" for number in range(40))
MISSING = "ModuleNotFoundError: No module named 'yaml'"


def begin(minutes=0, request="Fix the cart"):
    return ClaudeTranscript(start=START + timedelta(minutes=minutes)).user(request)


def trace(transcript, owner=ME, **facts):
    lines = Records("transcript", 1, 0, transcript.to_bytes().splitlines())
    parsed, digest = parse("claude-code", None, [lines], source_id=transcript.session_id), Digest()
    for entry in parsed.entries:
        digesting.add_entry(digest, entry, entry.key, "claude-code", "/src/shop")
    replies = [
        digesting.Usage(
            u.key,
            u.at,
            False,
            u.input_tokens + u.cache_write_tokens,
            u.cache_read_tokens,
            u.output_tokens,
        )
        for u in parsed.usage
    ]
    digesting.set_usage(digest, replies)
    facts.setdefault("wanted_a_change", wants_a_change(digest.requests))
    return Trace(
        uuid4(), owner, PROJECT, parsed.facts.started_at, parsed.facts.last_at, digest, **facts
    )


def found(pattern, sessions, **window):
    traces = [item if isinstance(item, Trace) else trace(item) for item in sessions]
    history = sorted(traces, key=lambda item: item.started_at)
    week = Window(START, START + timedelta(days=7), settings.SIGNAL_THRESHOLDS, history, **window)
    return [finding for finding in detect(week) if finding.pattern == pattern]


def test_restart_churn():
    def restarts(count, minutes, path=lambda number: "cart.py"):
        sessions = [begin(n * minutes).read(path(n), CODE) for n in range(count + 1)]
        return found("restart_churn", sessions)

    (finding,) = restarts(3, 5)
    assert len(finding.evidence) == 3 and finding.tokens > 500 and finding.member_id == ME
    assert not restarts(2, 5) and not restarts(3, 45) and not restarts(3, 0.1)
    assert not restarts(3, 5, path=lambda number: f"task{number}.py")


def test_reread_files():
    def reads(then=lambda session: session, text=lambda number: CODE, path="cart.py"):
        return found("reread_files", [then(begin(n * 99).read(path, text(n))) for n in range(3)])

    assert "cart.py was read, unchanged, in 3 sessions" in reads()[0].summary
    assert not reads(text=lambda number: f"{CODE}version {number}")
    assert not reads(then=lambda session: session.edit("cart.py", "line 1", "line one"))
    assert not reads(path="AGENTS.md")
    copies = [
        begin().read("cart.py", CODE) for _ in range(3)
    ]  # At the very same time, as in forks.
    assert not found("reread_files", copies)


def test_exploration_without_landing():
    def explore(request, calls=20, edits=0):
        session = begin(request=request)
        for number in range(calls):
            session.shell(f"grep -rn term{number} .", "nothing")
        for number in range(edits):
            session.edit(f"{number}.py", "a", "b")
        return found("exploration_without_landing", [session])

    assert explore("Add gift cards", edits=2)[0].tokens is None
    assert not explore("Add gift cards", edits=3) and not explore("Add gift cards", calls=14)
    assert not explore("How would I add gift cards?") and not explore("Review the cart")


def test_idle_gaps():
    def pause(minutes, **after):
        session = begin().assistant("A", 10, 5, cache_read=80_000).wait(minutes).user("Go on")
        return found("idle_gaps", [session.assistant("B", 10, 5, **after)])

    assert pause(25, cache_write=80_500)[0].tokens == 80_010
    assert not pause(10, cache_write=80_500) and not pause(25, cache_read=80_000)
    assert not pause(25, cache_write=9_000)  # It was compacted.


def replying(minutes, contexts):
    session = begin(minutes)
    for context in contexts:
        session.shell("ls", "a").assistant("Next", 10, 5, cache_read=context)
    return session


def test_session_bloat():
    usual = [replying(n * 99, [60_000] * 6) for n in range(5)]
    growing = list(range(60_000, 72_000, 1000))
    assert "12 replies" in found("session_bloat", [*usual, replying(999, growing)])[0].summary
    assert not found("session_bloat", [*usual, replying(999, [*growing, 20_000])])
    assert not found("session_bloat", [*usual[:3], replying(999, growing)])


def test_context_burn():
    usual = [replying(n * 99, [30_000] * 6) for n in range(5)]
    assert found("context_burn", [*usual, replying(999, [90_000] * 6)])[0].tokens == 360_000
    assert not found("context_burn", [*usual, replying(999, [55_000] * 30)])  # Only long.


@pytest.mark.parametrize(
    ("between", "fires"),
    [
        (lambda session: session.read("setup.py", CODE), True),
        (lambda session: session.edit("setup.py", "a", "b"), False),
        (lambda session: session.shell("pip install pyyaml", "Done"), False),
        (lambda session: session.shell("pytest", "KeyError: 'total'", 1), False),
    ],
)
def test_retry_loop(between, fires):
    session = between(begin().shell("pytest", MISSING, 1).shell("pytest -x", MISSING, 1))
    assert bool(found("retry_loop", [session.shell("pytest", MISSING, 1)])) == fires


def test_recurring_failure():
    def failing(number, error):
        return begin(number * 99).shell(
            "pytest", f'File "/tmp/{number}/a.py", line {number}\n{error}', 1
        )

    sessions = [failing(number, MISSING) for number in range(3)]
    assert "No session has got past it" in found("recurring_failure", sessions)[0].recommendation
    sessions[1].shell("pip install pyyaml", "Done").shell("pytest", "3 passed")
    assert "known fix" in found("recurring_failure", sessions)[0].evidence[0].detail
    assert not found(
        "recurring_failure", [failing(n, f"KeyError: no '{k}'") for n, k in enumerate("xyz")]
    )
    for vague in ('error: script "lint" exited with code 1', "7 | throw new Error: no such cart"):
        assert not found("recurring_failure", [failing(number, vague) for number in range(3)])


def test_oversized_output():
    def thrice(command, output):
        session = begin().shell(command, output).shell(command, output).shell(command, output)
        return found("oversized_output", [session])

    passing = "".join(f"tests/test_cart.py::test_case_{n} PASSED [ 50%]\n" for n in range(300))
    assert thrice("pytest -v", passing + "300 passed in 1s")[0].tokens > 6000
    assert not thrice(
        "git diff", "diff --git a/a b/a\n@@ -1 +1 @@\n" + CODE.replace("line", "+line") * 20
    )


def test_compression_drift():
    plain = trace(begin(60).shell("ls", "a"), could_compress=True)
    assert found("compression_drift", [plain], compression_required_since=START)
    assert not found("compression_drift", [plain])
    assert not found("compression_drift", [plain], compression_required_since=START + timedelta(1))
    for innocent in (replace(plain, was_compressed=True), replace(plain, could_compress=False)):
        assert not found("compression_drift", [innocent], compression_required_since=START)


def spending(day, tokens, **facts):
    return [trace(begin(day * 1440 + n).assistant("Done", tokens, 0), **facts) for n in range(5)]


def test_onboarding_cost():
    settled = spending(-20, 1000, owner=YOU)
    assert found("onboarding_cost", settled + spending(1, 2500, is_first_in_project=True))
    assert not found("onboarding_cost", settled + spending(1, 1500, is_first_in_project=True))
    assert not found("onboarding_cost", settled + spending(1, 2500))  # Here for a year.


def test_duplicated_work():
    def work(owner, team, request="Add a retry to the payment webhook", path="hooks.py"):
        session = begin(request=request).edit(path, "a", "b")
        return trace(session, owner, teams=frozenset([team]))

    ours = work(ME, WEB)
    assert found("duplicated_work", [ours, work(YOU, DATA, "Add retries to the payment webhook")])
    assert not found("duplicated_work", [ours, work(YOU, WEB)])
    assert not found("duplicated_work", [ours, work(YOU, DATA, path="other.py")])
    assert not found("duplicated_work", [ours, work(YOU, DATA, "Rename the logger")])


def test_model_mismatch():
    def against(tokens, category="fix", price=5):
        dear = spending(1, 1000, model="large", category="fix", dollars_a_million=25)
        cheap = spending(2, tokens, model="small", category=category, dollars_a_million=price)
        return found("model_mismatch", dear + cheap)

    assert against(1100)[0].recommendation.startswith("Try small")
    assert not against(3000) and not against(1000, "review") and not against(1000, price=None)
