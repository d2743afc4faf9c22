from pathlib import Path

from hooks_installer.clients import CLIENTS
from hooks_installer.installer.plan import apply, plan_install, plan_uninstall
from tests.support.machine import write


def carry_out(plan):
    changes = [change for client in CLIENTS.values() for change in plan(client, None)]
    for change in changes:
        apply(change)
    assert not any(change.refusal for change in changes)


def test_skills_come_and_go_and_a_persons_own_are_left_alone():
    home = Path.home()
    own = write(home / ".claude/skills/memory/SKILL.md", "My own skill")
    carry_out(plan_install)
    for folder in (".claude", ".codex", ".copilot", ".cursor", ".gemini"):
        text = (home / folder / "skills/recall/SKILL.md").read_text()
        assert text.startswith("---\nname: recall\n") and "expandedSummaryCount" in text
    assert "lcm_store" in (home / ".codex/skills/memory/SKILL.md").read_text()
    carry_out(plan_uninstall)
    assert list(home.glob(".*/skills/*")) == [own.parent] and own.read_text() == "My own skill"
