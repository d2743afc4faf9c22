"""What the model saw of a tool result, apart from the client's own wrapping."""

import json
import re
from dataclasses import dataclass

from backend.transcripts.model import Action, Entry
from hooks_installer.compression import SPILL_NOTICES, Result, find_marker, live_kind, written_text

_KINDS = {Action.READ: "read", Action.SHELL: "shell", Action.SEARCH: "search", Action.EDIT: "edit"}
_CODEX_HEADER = re.compile(r"(?s)(?:Command|Chunk ID|Exit code|Wall time):.{0,20000}?\nOutput:\n")
_GREP_LISTING = re.compile(r"Found \d+ files?\b")


@dataclass(frozen=True)
class Baseline:
    """The model saw `before + result.text + after`, the middle perhaps escaped as JSON."""

    result: Result
    before: str = ""
    after: str = ""
    escaped: bool = False

    def wrap(self, text: str) -> str:
        return self.before + (_escape(text) if self.escaped else text) + self.after


def seen_text(entry: Entry) -> str:
    """Where our own hook shortened a result, the model would otherwise have seen it whole."""
    return entry.text if entry.seen is None or live_marker(entry) else entry.seen


def live_marker(entry: Entry) -> str | None:
    marker = find_marker(entry.seen) if entry.seen else None
    return marker if marker and marker not in entry.text else None


def baseline_of(entry: Entry, client: str, edit_arguments: object = None) -> Baseline:
    seen, tool = seen_text(entry), entry.tool
    kind = _KINDS.get(tool.action, "other") if tool else "other"
    if kind == "shell" and tool and not tool.target:
        kind = "other"  # With no command to go by, it may be a file's text.

    def result(text: str) -> Result:
        return Result(
            kind,
            tool.target if tool else "",
            text,
            failed=entry.failed,
            first_line=next((touch.start_line or 1 for touch in entry.files), 1),
            renumbered=client == "claude-code" and kind == "read",
            written=written_text(edit_arguments),
        )

    if header := _CODEX_HEADER.match(seen):
        return Baseline(result(seen[header.end() :]), header.group())
    if entry.text and entry.text not in seen:
        before, found, after = seen.partition(_escape(entry.text))
        if found:
            return Baseline(result(entry.text), before, after, escaped=True)
    return Baseline(result(seen))


def as_the_hook_gets_it(entry: Entry, client: str, result: Result) -> Result | None:
    """None where the client does not give a hook the result, or ignores its reply."""
    if entry.tool is None or live_kind(client, entry.tool.name) is None:
        return None
    if entry.failed and (client == "claude-code" or entry.tool.action != Action.SHELL):
        return None
    if result.kind == "edit":
        return Result("edit", result.target, "", written=result.written)
    lists_files = entry.tool.name == "Grep" and _GREP_LISTING.match(result.text)
    return None if lists_files or result.text.startswith(SPILL_NOTICES) else result


def _escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
