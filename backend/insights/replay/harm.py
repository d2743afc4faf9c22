"""Checks what compression hid. It compares texts, and shares no rule with the compressor."""

import re

from msgspec import Struct

from backend.transcripts.model import Action, Entry

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_ERROR_LINE = re.compile(
    r"""(?mx) ^[ \t]* (?: (?i:error|fatal|panic)(?:\[\w+\])?: | (?:---\ )?FAIL(?:ED)?\b | E\ {3}
    | Traceback\ \( | npm\ ERR! | (?:\w+\.)*[A-Z]\w*(?:Error|Exception): ) .*
    | ^.*(?: :\ (?:fatal\ )?error\b(?:\ TS\d+)?: | \bERROR\b | command\ not\ found
    | No\ such\ file\ or | [Pp]ermission\ denied
    | [Ee]xit(?:ed\ with)?\ (?:code|status):?\ [1-9] ) .*"""
)
# A line number, a search's path and line number, or a diff's sign.
_MARGIN = re.compile(
    r"(?m)^(?:[ ]*\d+[\t→]|[^\s:]*:(?:\d+:)?|[\w./@+-]{0,300}?\d{1,9}-(?=\s)|[+-])"
)
_OLD_TEXT_ARGUMENTS = ("old_string", "old_str", "oldString")
# Shorter lines, such as `} else {`, are in every file.
DISTINCT_LINE_MIN_CHARS = 10


class Harm(Struct):
    error_lines: int = 0
    error_lines_hidden: int = 0
    edits: int = 0
    edits_with_hidden_text: int = 0


class Witness:
    """Follows one agent through one context window."""

    def __init__(self, harm: Harm) -> None:
        self._harm = harm
        self._shown: list[str] = []
        self._withheld: set[str] = set()

    def result(self, entry: Entry, original: str, shown: str) -> None:
        self._shown.append(shown)
        before = _COLOUR.sub("", original)
        after = before if shown == original else _COLOUR.sub("", shown)
        if not _is_source_code(entry):
            errors = [line.strip() for line in _ERROR_LINE.findall(before.replace("\r", "\n"))]
            self._harm.error_lines += len(errors)
            self._harm.error_lines_hidden += sum(line not in after for line in errors)
        if shown != original:
            gone = set(before.split("\n")).difference(after.split("\n"))
            self._withheld.update(_distinct_lines(_MARGIN.sub("", "\n".join(gone))))

    def edit(self, entry: Entry, arguments: object) -> None:
        """Harmed if it replaces a line that a result held, and that no result showed."""
        old_lines = _distinct_lines(_old_text(entry, arguments))
        if old_lines:
            self._harm.edits += 1
            self._harm.edits_with_hidden_text += any(
                not any(line in shown for shown in self._shown)
                for line in old_lines & self._withheld
            )
        if arguments is not None:
            self._shown.extend(_strings(arguments))  # The model can see what it wrote itself.


def _is_source_code(entry: Entry) -> bool:
    """Code that raises an error is not an error."""
    reads = [touch.path for touch in entry.files if touch.how == "read"]
    of_a_file = entry.tool is not None and entry.tool.action in (Action.READ, Action.EDIT)
    return (
        (of_a_file or bool(reads))
        and not entry.failed
        and not any(path.endswith(".log") for path in reads)
    )


def _old_text(entry: Entry, arguments: object) -> str:
    if isinstance(arguments, dict):
        edits = arguments.get("edits")
        quoted = [
            str(edit[name])
            for edit in (edits if isinstance(edits, list) else [arguments])
            for name in _OLD_TEXT_ARGUMENTS
            if isinstance(edit, dict) and name in edit
        ]
        if quoted:
            return "\n".join(quoted)
    hunks = "\n".join(touch.diff for touch in entry.files if touch.how == "edit")
    return "\n".join(line[1:] for line in hunks.split("\n") if line[:1] in (" ", "-"))


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _distinct_lines(text: str) -> set[str]:
    return {
        line for line in map(str.strip, text.split("\n")) if len(line) >= DISTINCT_LINE_MIN_CHARS
    }
