"""Tells what a person typed from what a client wrote in the person's name."""

import re

_LABELS = {
    "hook_context": "hook_context user-prompt-submit-hook session-start-hook hook_prompt",
    "reminder": "system-reminder system_reminder reminder system_notification",
    "command": "command-name command-message bash-input user_shell_command user_action",
    "command_output": "local-command-stdout local-command-stderr bash-stdout bash-stderr",
    "notification": "task-notification subagent_notification teammate-message",
    "environment": "environment_context session_context user_info app-context",
    "instructions": "user_instructions skill rules loaded_context local-command-caveat",
    "editor": "ide_opened_file ide_selection ide_diagnostics attached_files",
    "interrupt": "turn_aborted",
}
_TAGS = {tag: label for label, tags in _LABELS.items() for tag in tags.split()}
_OPENING_TAG = re.compile(r"\s*<([\w-]+)[ >]")
_PREFIXES = {
    "[Request interrupted by user": "interrupt",
    "Caveat: The messages below were generated": "instructions",
    "# AGENTS.md instructions for": "instructions",
    "This session is being continued from a previous": "summary",
    "Stop hook feedback:": "hook_context",
}
# Clients put these in front of a prompt, in the same block of text.
_PREAMBLES = frozenset({"reminder", "editor", "hook_context", "instructions"})
MAX_PREAMBLES = 20
_SLASH_COMMAND = re.compile(r"<command-name>([^<]+)</command-name>")
_SLASH_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)
_HOUSEKEEPING = re.compile(
    r"/(?:clear|compact|model|exit|quit|resume|config|plugin|login|logout|mcp|context|status|cost"
    r"|usage|help|doctor|permissions|hooks|ide|rename|export|effort|memory|agents)$"
)


def machine_label(text: str) -> str:
    if tag := _OPENING_TAG.match(text):
        return _TAGS.get(tag[1], "")
    return next((label for prefix, label in _PREFIXES.items() if text.startswith(prefix)), "")


def slash_request(text: str) -> str:
    """A slash command as it was typed; nothing if it asks for no work."""
    name, arguments = _SLASH_COMMAND.search(text), _SLASH_ARGUMENTS.search(text)
    if not name or _HOUSEKEEPING.match(name[1]):
        return ""
    return f"{name[1]} {arguments[1] if arguments else ''}".strip()


def split_prompt(text: str) -> list[tuple[str, str]]:
    """Pieces that join back exactly, each with its label; a person's words have none."""
    pieces: list[tuple[str, str]] = []
    while (label := machine_label(text)) in _PREAMBLES and len(pieces) < MAX_PREAMBLES:
        if not (tag := _OPENING_TAG.match(text)):
            break
        rest = text.partition(f"</{tag[1]}>")[2].lstrip()
        if not rest:
            break
        pieces.append((text[: -len(rest)], label))
        text = rest
    return [*pieces, (text, label)]
