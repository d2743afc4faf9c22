import pytest

from backend.insights.replay import simulation
from backend.insights.replay.category import category_of
from backend.insights.replay.report import verdict_of
from backend.insights.replay.tokens import count_tokens
from backend.transcripts.model import Records
from backend.transcripts.parsing import parse
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from hooks_installer.compression import MECHANISMS, Shortened
from tests.support.outputs import numbered, passing_tests, source

FILE = source()


def measure(transcript):
    records = Records("transcript", 1, 0, transcript.to_bytes().splitlines())
    parsed = parse(transcript.client, None, [records], source_id=transcript.session_id)
    return simulation.replay(parsed.entries, transcript.client, [MECHANISMS])[0]


def test_tokens_are_real_and_any_text_can_be_counted():
    assert count_tokens("hello world") == 2
    assert count_tokens("<|endoftext|> \udcb2") > 2
    assert count_tokens("word\n" * 250_000) == 500_000


def test_savings_are_credited_by_mechanism_command_and_file():
    session = ClaudeTranscript().read("cart.py", FILE).read("cart.py", FILE)
    measured = measure(session.shell("cd web && uv run pytest", passing_tests()))
    tokens = count_tokens(numbered(FILE))
    assert measured.total.tokens == 2 * tokens + count_tokens(passing_tests())
    assert measured.live_removed == measured.total.removed == sum(measured.by_mechanism.values())
    assert tokens - 40 < measured.by_file["/src/shop/cart.py"].removed < tokens
    assert measured.by_command["uv run"].removed == measured.by_mechanism["shell_compaction"] > 0


@pytest.mark.parametrize(
    "between", [lambda session: session.compact("So far"), lambda session: session.wait(61)]
)
def test_a_new_context_window_starts_afresh(between):
    session = between(ClaudeTranscript().read("cart.py", FILE)).read("cart.py", FILE)
    assert measure(session).total.removed == 0


@pytest.mark.parametrize("client", [ClaudeTranscript, CodexTranscript])
def test_live_leaves_out_what_a_client_cannot_replace(client):
    measured = measure(client().user("Test").shell("pytest", passing_tests() + "1 failed", 1))
    assert (measured.total.removed > 0, measured.live_removed) == (True, 0)


def test_the_baseline_is_what_the_model_saw():
    preview = "<persisted-output>\nOutput too large\n" + source(lines=20)
    session = ClaudeTranscript().shell("head -20 huge.txt", source("head", 20))
    session.tool("Bash", {"command": "./dump"}, preview, details={"stdout": source(lines=900)})
    assert measure(session).total.tokens == count_tokens(source("head", 20)) + count_tokens(preview)


@pytest.mark.parametrize("client", [ClaudeTranscript, CodexTranscript])
def test_harm_is_noticed_when_a_compressor_does_some(client, monkeypatch):
    session = client().user("Go").read("cart.py", FILE).shell("make", "ok\nerror: no rule", 2)
    session.edit("cart.py", FILE.splitlines()[30], "pass")
    harm = measure(session).harm
    assert (harm.error_lines_hidden, harm.edits_with_hidden_text, harm.edits) == (0, 0, 1)
    careless = Shortened("[gone]", "", {"hash_dedupe": 1})
    monkeypatch.setattr(simulation, "compress", lambda *_: careless)
    harm = measure(session).harm
    assert harm.error_lines_hidden >= 1 and harm.edits_with_hidden_text == 1


def test_verdicts_turn_at_their_thresholds():
    verdicts = [verdict_of(removed, 10_000) for removed in (499, 500, 1499, 1500)]
    assert verdicts == ["no_effect", "marginal", "marginal", "helps"]


@pytest.mark.parametrize(
    ("request_text", "edited", "category"),
    [
        ("Why is the checkout failing?", True, "fix"),
        ("Add coupons, and show an error for a bad one", True, "feature"),
        ("Rename Cart to Basket", True, "refactor"),
        ("Please review this branch for bugs", False, "review"),
        ("How would we add coupons?", False, "exploration"),
        ("Carry on", True, "other"),
    ],
)
def test_a_session_has_a_category(request_text, edited, category):
    assert category_of([request_text], edited=edited, used_tools=True) == category
