"""Reads a command's outcome: what it ran, whether it failed, and its errors in a stable form."""

import posixpath
import re
from dataclasses import dataclass

from backend.common.database import hash64
from backend.transcripts import shell_syntax
from backend.transcripts.model import Action, Entry, Kind

MAX_ERROR_LINES = 12
LINE_MAX_CHARS = 400
_OUTPUT_END_CHARS = 20_000
_COMMAND_MAX_CHARS = 20_000

# They look around or filter, so their output may quote errors that are not their own.
_LOOKING = frozenset(
    re.findall(
        r"\S+",
        """[ awk cat cd command cut date diff done echo egrep export fi file find for grep head
        jq less ls nl popd printf pushd pwd rg sed set sleep sort source stat tail tee test tr
        tree true uniq wc which xargs""",
    )
)
_LOOKING_GIT = frozenset(("blame", "diff", "grep", "log", "ls-files", "show", "status"))
_VERBOSITY = re.compile(r"-[vq]+|-x|--verbose|--quiet|--tb=\w+|-count=1|--no-header")

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_WRAPPING = re.compile(
    r"(?:Error: )?Exit code:? -?\d+$|(?:Chunk ID|Wall time|Original token count|Output):"
    r"|Process exited with|exit status \d+$|Traceback \(most recent"
)
# A pipe into `tail` hides the exit status, but not these.
_VERDICT = re.compile(
    r"\n(?:(?:--- )?FAIL(?:ED)?\b|Traceback \(most recent|panic: |error(?:\[E\d+\])?: |fatal: "
    r"|npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*|[= ]*(?:Tests?:? +)?[1-9]\d* (?:failed|fail)\b"
    r"|Found [1-9]\d* errors?\b(?! \(\d+ fixed, 0)|\S+: error TS\d+|\S+\.go:\d+:\d+: )"
)
_UNFINISHED = re.compile(r"Process running with session ID|[Rr]unning in (?:the )?background")
_NOT_RUN = re.compile(
    r"user doesn't want to|user (?:rejected|denied)|(?:rejected|aborted|interrupted) by (?:the )?"
    r"user|requires? approval|Permission to use|<tool_use_error>|requested permissions"
    r"|failed to parse function arguments"
)
# From the surest sign of an error to the vaguest.
_ERRORS = (
    re.compile(
        r"(?:Error|Exception)(?:: *| \[)\S|^E {2,}\S|^[A-Z]{1,4}\d{3,4} "
        r"|\b(?:error|ERROR|fatal|FATAL|panic)(?:\[\w+\]| \w+\d)?: +\S"
        r"|^\S+\.\w{1,4}(?::\d+)+: +(?!in )\S+ \S"
    ),
    re.compile(
        r"Error$|\bERR(?:OR\b|!)|\berror |not found|[Nn]o such file|denied|not permitted|refused"
        r"|[Cc]annot |[Cc]ould not |timed out"
    ),
    re.compile(r"\bFAIL|[Ff]ailed|[Ii]nvalid|[Uu]nknown|[Uu]nable|[Uu]nexpected|[✗✖×]"),
)
_PASSING = re.compile(r"\bPASS(?:ED)?\b|^(?:ok|✓|✔|\(pass\)|=== )|\b(?i:warning)\b")
_VARYING = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d(?:[T ][\d:.,]+Z?)?"  # Times.
    r"|(?<![\w.~@/\\-])(?:[A-Za-z]:|[\w.~@-]*+)(?:[/\\]++[\w.~@+-]++)++/?"  # Paths.
    r"|(?<![\w.-])[\w.-]+\.[a-z]{1,4}(?=[:(]\d|\", line)"  # A file, before its line number.
    r"|\b0x[0-9a-fA-F]+|\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b"  # Addresses and ids.
    r"|(?<![A-Za-z\d])\d+(?:\.\d+)*(?:[mµn]?s\b)?"
)
_QUOTED_PACKAGE = re.compile(r"""(?<=['"])(@?[a-z][\w-]*)/([\w-]+)(?=['"])""")


@dataclass(frozen=True)
class Outcome:
    steps: list[int]
    failed: bool
    errors: list[str]  # As they were seen.


def outcome_of(entry: Entry) -> Outcome | None:
    """None unless it is the result of a command that did something, and ran to its end."""
    tool = entry.tool
    if entry.kind is not Kind.TOOL_RESULT or not tool or tool.action is not Action.SHELL:
        return None
    start = entry.text[:400]
    if not (steps := steps_of(tool.target)) or _UNFINISHED.search(start):
        return None
    if entry.failed and _NOT_RUN.search(start):
        return None
    hides_status = any(sign in tool.target for sign in "|;\n") or entry.exit_code is None
    failed = entry.failed or (hides_status and bool(_VERDICT.search("\n" + _ends(entry.text))))
    return Outcome(steps, failed, error_lines(entry.text) if failed else [])


def steps_of(command_line: str) -> list[int]:
    """The same for two runs that differ only in folder, variables, verbosity or filters."""
    steps = set()
    for command in shell_syntax.split(command_line[:_COMMAND_MAX_CHARS]):
        words = shell_syntax.unwrapped(command.words)
        if words and (program := posixpath.basename(words[0])) not in _LOOKING:
            arguments = [word for word in words[1:] if not _VERBOSITY.fullmatch(word)]
            if program != "git" or _LOOKING_GIT.isdisjoint(arguments[:3]):
                steps.add(hash64(program, *arguments, command.heredoc))
    return sorted(steps)


def error_lines(output: str) -> list[str]:
    """The lines that say what went wrong; failing those, the last that say anything."""
    stripped = (line.strip()[:LINE_MAX_CHARS] for line in _ends(output).splitlines())
    lines = [line for line in stripped if line and not _WRAPPING.match(line)]
    suspects = [line for line in lines if not _PASSING.search(line)]
    found = [line for sign in _ERRORS for line in suspects if sign.search(line)]
    different: dict[str, str] = {}
    for line in found[:200] or lines[-3:]:
        different.setdefault(stable(line), line)
    return [line for form, line in different.items() if form][:MAX_ERROR_LINES]


def stable(line: str) -> str:
    """Without paths, line numbers, addresses and times."""
    line = _QUOTED_PACKAGE.sub(r"\1 \2", line.removeprefix("E  "))
    return " ".join(re.findall(r"\w+", _VARYING.sub(" ", line)))


def signature(errors: list[str]) -> int | None:
    return hash64(stable(errors[0])) if errors else None


def _ends(output: str) -> str:
    if len(output) > 2 * _OUTPUT_END_CHARS:
        output = f"{output[:_OUTPUT_END_CHARS]}\n{output[-_OUTPUT_END_CHARS:]}"
    return _COLOUR.sub("", output)
