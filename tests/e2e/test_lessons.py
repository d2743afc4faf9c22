"""Restore and hints, from a real server to what real assistants show their model."""

import json
import re

import pytest

from tests.e2e.support.claude_code import ClaudeCode
from tests.e2e.support.codex import Codex
from tests.e2e.support.copilot import Copilot
from tests.e2e.support.gemini import Gemini
from tests.e2e.support.laptop import REMOTE, Laptop
from tests.support.waiting import eventually

FACT = "The ledger export runs at 04:17 under the account zanzibar-7, which nobody else uses."
LESSON = "Migrate the staging database with --fake-initial, or it fails halfway."


@pytest.fixture(scope="module")
def keys(server):
    teams = {"owner": "Web", "teammate": "Web", "colleague": "Data"}
    return {
        name: server.adduser(f"{name}@lessons.test", "Lessons", team=team)
        for name, team in teams.items()
    }


def connect(driver, laptop, server, key):
    assistant = driver(laptop)
    laptop.env |= {
        "BACKSCROLL_URL": server.url,
        "BACKSCROLL_API_KEY": key,
        "BACKSCROLL_UPLOAD": "foreground",
        "BACKSCROLL_INJECT_WAIT_SECONDS": "50",
    }
    laptop.run("backscroll", "install")
    assistant.trust_hooks()
    return assistant


def test_claude_code_compacts_and_recovers_the_exact_message(server, keys, laptop):
    claude, api = connect(ClaudeCode, laptop, server, keys["owner"]), server.api(keys["owner"])
    steps = [claude.shell(f"echo step {number}") for number in range(6)]
    first = claude.ask(FACT, [*steps, "Noted."])
    assert "Look up what was said" in first.text  # The recall skill is on offer.
    claude.compact(first.session_id)

    def folded():
        found = api.post("recall/grep", json={"query": "zanzibar", "scope": "messages"}).json()
        return any(message["summary_ids"] for message in found["messages"])

    eventually(folded, "the fact to be folded")

    def expand(request):
        return claude.mcp("lcm_expand", id=re.search(r"msg_\w+", request.tool_results[-1])[0])

    grep = claude.mcp("lcm_grep", query="zanzibar", scope="messages")
    later = claude.ask("When is it?", [grep, expand, "At 04:17."], resume=first.session_id)
    blocks = re.findall("<backscroll-history>.*?</backscroll-history>", later.text, re.DOTALL)
    assert any(re.search(r"(?:sum|msg)_\w+", block) for block in blocks)
    assert FACT in later.tool_results[-1]


def test_a_shared_lesson_reaches_a_teammate_and_nobody_else(server, keys, tmp_path):
    def claude_of(name):
        laptop = Laptop(tmp_path / name, remote="https://git.example.com/acme/billing.git")
        return connect(ClaudeCode, laptop, server, keys[name])

    author = claude_of("owner")
    author.ask("Tell the team", [author.mcp("lcm_store", text=LESSON, scope="team"), "Stored."])
    teammate, colleague = claude_of("teammate"), claude_of("colleague")
    teammate.laptop.run("backscroll", "inject", "--no-restore")
    prompt = "How do I migrate the staging database?"
    assert LESSON in teammate.ask(prompt).text
    unshared = colleague.ask(prompt).text
    assert "<backscroll-history>" in unshared and "fake-initial" not in unshared


@pytest.mark.parametrize("driver", [Codex, Copilot, Gemini])
def test_other_assistants_get_the_block_and_sharing_does_not_pass_it_on(
    driver, server, keys, laptop
):
    api, lesson = server.api(keys["owner"]), f"Quillfeather builds need {driver.__name__} 7."
    api.post("memories", json={"text": lesson, "labels": {"remote": REMOTE}}).raise_for_status()
    turn = connect(driver, laptop, server, keys["owner"]).ask("What do Quillfeather builds need?")
    assert turn.requests[0].text.count(lesson) == 2  # In the block, and as a hint.
    assert re.search("recall/SKILL.md|Look up what was said", json.dumps(turn.requests[0].body))

    laptop.run("backscroll", "transfer", turn.session_id)  # Sends what came after the last hook.
    api.post(f"sessions/{turn.session_id}/shares", json={"organization": True}).raise_for_status()
    path = f"sessions/{turn.session_id}/transfer"
    assert lesson in api.get(path).text
    theirs = server.api(keys["colleague"]).get(path).text
    assert "What do Quillfeather builds need?" in theirs and lesson not in theirs
