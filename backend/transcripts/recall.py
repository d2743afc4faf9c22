"""Recognises text that came from Backscroll, so that it is never indexed or shared again."""

import re
from collections.abc import Iterator

from backend.transcripts.model import Action, Tool

FENCE_START = "<backscroll-history"
FENCE_END = "</backscroll-history>"
# Labels the hook's own record of what it gave. Most transcripts hold that text as well.
INJECTED = "injected"

# Gemini CLI escapes the angle brackets in a hook's context.
_FENCED = re.compile(
    r"(?:<|&lt;)backscroll-history.*?(?:</backscroll-history>|&lt;/backscroll-history&gt;|\Z)",
    re.DOTALL,
)

_TOOLS = (
    "search_sessions|search_by_filename|list_projects|get_session|summarize_session|file_brief|"
    r"handoff|transfer_session|find_fix|signals|replay_[a-z]+|lcm_[a-z]+"
)
# Some clients drop the server's name. These names are unlikely to be another server's.
_BARE_TOOL = re.compile(
    r"(?:MCP:)?(?:search_sessions|search_by_filename|summarize_session|file_brief|"
    r"transfer_session|find_fix|replay_(?:eligibility|session|corpus|compare)|lcm_[a-z]+)|"
    rf"MCP:(?:{_TOOLS})"
)
_SERVER = re.compile(r"(?<![a-z])backscroll(?![a-z])", re.IGNORECASE)
_SCRIPT_CALL = re.compile(r"mcp__\w{0,40}backscroll")
_ARTIFACT = re.compile(r"backscroll[/\\]+transfers\b|mcp-backscroll-", re.IGNORECASE)
_COMMAND = re.compile(
    r"""(?:^|[;&|(`\n]|-l?c[ ]+["'])[ \t]{0,40}
    (?:(?:\w+=\S{0,200}|env|time|timeout|sudo|exec|command|do|then|uvx?|pipx|poetry|run|tool|xargs
        |-[\w-]+|\d+\w?)[ ]+){0,8}
    ["']?(?:[^\s;&|(`]{0,300}[/\\])?backscroll(?:\.exe)?["']?[ \t]+[-a-z]""",
    re.VERBOSE,
)


def is_recall(tool: Tool, arguments: object) -> bool:
    """Whether this call's result will hold other sessions' text."""
    if tool.action in (Action.MCP, Action.OTHER):
        server = arguments.get("server") if isinstance(arguments, dict) else ""
        if _SERVER.search(f"{tool.name} {server}") or _BARE_TOOL.fullmatch(tool.name):
            return True
    if tool.action in (Action.EDIT, Action.AGENT, Action.PLAN, Action.ASK):
        return False
    if "backscroll" not in (written := str(arguments)).lower():
        return False
    if tool.action is Action.SHELL and _COMMAND.search(tool.target):
        return True
    is_script = isinstance(arguments, str)
    return is_artifact(written) or (is_script and bool(_SCRIPT_CALL.search(written)))


def is_artifact(path: str) -> bool:
    return bool(_ARTIFACT.search(path))


def holds_fence(text: str) -> bool:
    return "backscroll-history" in text and bool(_FENCED.search(text))


def split_fenced(text: str) -> Iterator[tuple[str, bool]]:
    """Cuts text into pieces that join back exactly, saying which are fenced history."""
    position = 0
    for fenced in _FENCED.finditer(text) if holds_fence(text) else ():
        start, end = fenced.span()
        if start > position:
            yield text[position:start], False
        yield text[start:end], True
        position = end
    if position < len(text):
        yield text[position:], False
