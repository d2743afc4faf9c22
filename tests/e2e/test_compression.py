"""What the model really reads with compression on, and that replay computes the same."""

import json

import msgspec
import pytest

from backend.insights.replay.baseline import baseline_of
from backend.insights.replay.simulation import Simulation
from backend.insights.replay.tokens import count_tokens
from backend.transcripts.model import Entry, Kind
from hooks_installer.compression import MECHANISMS, find_marker
from tests.e2e.support.claude_code import ClaudeCode
from tests.e2e.support.copilot import Copilot
from tests.support.outputs import passing_tests, source
from tests.support.waiting import eventually

CHANGED = "cart_price_150 = discounted(items)"


@pytest.mark.parametrize(
    ("driver", "client", "end"),
    [(ClaudeCode, "claude-code", "SessionEnd"), (Copilot, "copilot-cli", "sessionEnd")],
)
def test_the_model_reads_what_replay_computes(laptop, server, driver, client, end):
    key = server.adduser(f"{client}@compression.test", "Compression")
    api = server.api(key)
    laptop.env.update(
        BACKSCROLL_URL=server.url, BACKSCROLL_API_KEY=key, BACKSCROLL_UPLOAD="foreground"
    )
    assistant = driver(laptop)
    laptop.run("backscroll", "install", "--compress")
    (laptop.repo / "cart.py").write_text(source(lines=300))
    (laptop.repo / "check.sh").write_text(f"cat <<'END'\n{passing_tests()}40 passed\nEND\n")

    def expand_the_last_result(request):
        return assistant.mcp("lcm_expand", id=find_marker(request.tool_results[-1]))

    turn = assistant.ask(
        "Check the cart",
        [
            assistant.read("cart.py"),
            assistant.read("cart.py"),
            assistant.read("cart.py"),
            assistant.shell("sh check.sh"),
            expand_the_last_result,
            assistant.edit("cart.py", source(lines=300).splitlines()[150], CHANGED),
            assistant.read("cart.py"),
            assistant.shell("sed -n '200,260p' cart.py"),
            assistant.read("cart.py"),
            assistant.read("cart.py"),
        ],
    )
    whole, notice, again, tests, expanded, _, after_edit, part, *_ = turn.tool_results
    assert "cart_price_99 " in whole and "cart_price_99 " in again
    for shortened in (notice, after_edit, part):
        assert "unchanged, shown earlier" in shortened and "cart_price_220 " not in shortened
    assert (f"151\t{CHANGED}" if client == "claude-code" else CHANGED) in after_edit
    assert "40 passed" in tests and "test_case_7 " not in tests and "test_case_7 " in expanded

    # The client gives its own last hook too little time to be relied on.
    ending = {"session_id": turn.session_id, "cwd": str(laptop.repo)}
    laptop.run("backscroll", "sync", "--wait", "all", "--yes")
    laptop.run("backscroll-hook", client, end, input=json.dumps(ending))

    def finished_replay():
        answer = api.post("replay/session", json={"session_id": turn.session_id}).json()
        return "live" in answer and answer

    report = eventually(finished_replay)

    page = api.get(f"sessions/{turn.session_id}/messages", params={"limit": 200}).json()
    entries = [msgspec.convert(message["entry"], Entry) for message in page["messages"]]
    results = [entry for entry in entries if entry.kind == Kind.TOOL_RESULT]
    simulation, removed = Simulation(client, MECHANISMS), 0
    for entry, logged in zip(results, turn.tool_results, strict=True):
        computed = simulation.shown_live(entry, baseline_of(entry, client))
        assert (computed and computed.marker) == find_marker(logged)
        if computed:
            assert logged.startswith(computed.text)
            removed += count_tokens(entry.text) - count_tokens(computed.text)
            assert (
                api.get(f"compression/originals/{computed.marker}").json()["content"] == entry.text
            )
    assert report["live"]["tokens_removed"] == removed
    assert report["harm"]["edits_with_hidden_text"] == 0
