"""The hook's part in injection. Unless there is something to ask, it imports nothing more."""

import os

from hooks_installer.injection import state
from hooks_installer.injection.choices import HINTS, INSTRUCTION, RESTORE, enabled_parts
from hooks_installer.injection.state import COMPACTED, EXCLUDED, INSTRUCTED, RESTORED, Pause, Told
from hooks_installer.inline.call import COMPACT, EDITORS, START, HookCall
from hooks_installer.inline.files import home_path
from hooks_installer.inline.presence import LOGINS_NAME

# "yes" and "go on" ask for nothing that history could add to.
PROMPT_MIN_CHARS = 8
SEEN_MAX = 1000
_MACHINE_PROMPTS = ("<task-notification", "<teammate-message", "<subagent_notification")


def respond(call: HookCall) -> None:
    parts = enabled_parts()
    has_login = os.environ.get("BACKSCROLL_API_KEY") or os.path.exists(home_path(LOGINS_NAME))
    if not (parts and has_login) or call.agent_id or call.text("parentAgentId"):
        return
    told = Told(call)
    if EXCLUDED in told.marks:
        return
    if call.moment == COMPACT:
        told.add(COMPACTED)
    elif call.moment == START:
        # A resumed session still holds the block that it was given.
        if call.text("source") != "resume" or told.last_block_mark != RESTORED:
            _restore(call, told, parts)
    elif call.client not in EDITORS:  # They take no context with a prompt.
        # Copilot CLI and Gemini CLI announce no start after a compaction.
        if told.last_block_mark == COMPACTED and _restore(call, told, parts):
            return
        if HINTS in parts:
            _hint(call, told)


def _restore(call: HookCall, told: Told, parts: list[str]) -> bool:
    """False if it asked for nothing."""
    wanted = {
        "history": RESTORE in parts,
        "instruction": INSTRUCTION in parts and INSTRUCTED not in told.marks,
    }
    if not any(wanted.values()) or (pause := Pause(call, RESTORE)).is_on:
        return False
    from hooks_installer.injection.asking import ask

    if ask(call, RESTORE, wanted, told, pause) is not None:
        told.add(RESTORED, *[INSTRUCTED] * wanted["instruction"])
        call.later(state.remove_old)
    return True


def _hint(call: HookCall, told: Told) -> None:
    prompt = call.text("prompt").strip()
    if len(prompt) < PROMPT_MIN_CHARS and prompt.isascii():
        return
    if prompt.startswith(_MACHINE_PROMPTS) or (pause := Pause(call, HINTS)).is_on:
        return
    from hooks_installer.injection.asking import ask

    seen = [mark for mark in told.marks if "_" in mark][-SEEN_MAX:]
    if ids := ask(call, HINTS, {"prompt": prompt, "seen": seen}, told, pause):
        told.add(*ids)
