"""`backscroll summarizer` with each real assistant, and a scripted model behind it."""

import json
import uuid

import pytest

from backend.transcripts.writers import ClaudeTranscript
from tests.e2e.support import codex
from tests.e2e.support.claude_code import ClaudeCode
from tests.e2e.support.copilot import Copilot
from tests.support.scripted_model import ScriptedModel

ANSWER = "- The assistant's own account of the tickets."


def claude(laptop, url):
    ClaudeCode(laptop)
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def codex_cli(laptop, url):
    driver = codex.Codex(laptop)
    settings = driver.settings | {"model_providers.scripted.base_url": f"{url}/v1"}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    driver.config_path.write_text("\n".join(lines) + "\n")
    return codex.ENVIRONMENT


def copilot(laptop, url):
    return Copilot(laptop)._environment | {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1"}


@pytest.mark.parametrize(
    ("provider", "set_up"),
    [("claude-process", claude), ("codex-process", codex_cli), ("copilot-process", copilot)],
)
def test_a_real_assistant_summarizes_without_tools_and_is_not_captured(
    server, laptop, provider, set_up
):
    name = uuid.uuid4().hex
    key = server.adduser(f"{name}@example.test", name, role="admin")
    server.api(key).put("summarizer", json={"provider": provider}).raise_for_status()
    laptop.env |= {"BACKSCROLL_URL": server.url, "BACKSCROLL_API_KEY": key}
    transcript = ClaudeTranscript(cwd=str(laptop.repo))
    for ticket in range(10):
        transcript.user(f"Look into ticket {ticket}.").assistant("It is understood now. " * 20)
    (saved := laptop.tmp / f"{transcript.session_id}.jsonl").write_bytes(transcript.to_bytes())

    with ScriptedModel(default=ANSWER) as model:
        laptop.env |= set_up(laptop, model.url)
        laptop.run("backscroll", "install")
        laptop.run("backscroll", "sync", saved, "--yes", "--wait", "all")
        outcome = json.loads(laptop.run("backscroll", "summarizer", "--json").stdout)
    assert (outcome["written"], outcome["refused"]) == (1, 0)
    asked = next(request for request in model.requests if "ticket 0" in request.text)
    assert not asked.body.get("tools") and "lcm_grep" not in asked.text

    laptop.run("backscroll", "sync", "--yes", "--wait", "searchable")
    stats = server.api(key).post("recall/stats", json={"verbose": True}).json()
    assert stats["sessions"] == 1
    assert stats["details"]["summaries_by_author"] == {provider: 1}
