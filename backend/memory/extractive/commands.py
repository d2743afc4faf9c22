"""What a shell command was for, and how it came out."""

import re
from dataclasses import dataclass
from functools import lru_cache

from backend.memory.extractive.prose import printable
from backend.transcripts import shell_syntax

COMMAND_MAX_CHARS = 4000
OUTPUT_ENDS_CHARS = 3000

# These only look around, so neither their output nor their exit code says how the work went.
_LOOKS = re.compile(
    r"(?:cd|pushd|popd|pwd|echo|printf|export|set|true|sleep|cat|bat|nl|head|tail|sed|awk|cut|tr"
    r"|sort|uniq|wc|tee|jq|xargs|ls|tree|find|fd|grep|egrep|rg|diff|cmp|stat|file|du|df|which|type"
    r"|command|test|\[+|date|ps|mkdir|touch|chmod|for|while|read|done|fi|\}|source|xxd|od|go doc"
    r"|go (?:env|list|version)|gofmt -w|gh \w+ (?:view|list|diff)|gh api|git (?:status|diff|log"
    r"|show|branch|remote|add|blame|grep|config|fetch|(?:ls|rev|cat|check|merge)-\w+))(?: |$)"
)
_TESTS = re.compile(
    r"(?:^|[ /])(?:pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|nextest"
    r"|bats|gotestsum)(?: |$)|^(?:\S+ ){1,3}tests?(?:[:_-][\w:-]+)?(?: |$)"
    r"|^(?:(?:python\S*|node|bash|sh) )?\S*(?<![a-z])tests?(?![a-z])[\w-]*\.(?:py|js|sh)(?: |$)"
)
_NOT_TESTS = re.compile(r"(?:git|gh|rm|mv|cp|curl)\b|.* (?:install|add|--version|--help)(?: |$)")
_CHECKS = re.compile(
    r"(?:^| )(?:make|build|lint|vet|check|clippy|tsc|mypy|pyright|ruff|eslint|typecheck"
    r"|golangci-lint|biome)(?:[ :]|$)"
)
_BAD_TALLY = re.compile(
    r"\b[1-9]\d* (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?|issues:)(?!\w)|"
    r"^(?:--- )?FAIL|^FAILED|^panic:",
    re.MULTILINE,
)
_TALLY = re.compile(
    r"\b\d+ (?:tests? |examples?, \d+ )?(?:pass|fail|errors?\b|issues?\b)|^(?:ok|OK|PASS)\b|passed"
)
_CAUSE = re.compile(
    r"\w(?:Error|Exception)\b|\berror\b[:\[ ]|\bERROR\b|^E  |fatal|panic:|^(?:--- )?FAIL"
    r"|^\S+\.\w+:\d+|denied|not found|No such|rejected|refused|failed|cannot|could not|[×✗✕]",
)
_PLAIN_CAUSE = re.compile(r"E  |[\w.]+(?:Error|Exception): ")
_WRAPPER = re.compile(
    r"Exit code \d+$|Traceback \(most|\$ |Shell cwd was reset|<exited with|\(Bash completed|\W*$"
)
_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
_BRANCH = re.compile(
    r"^\[(\S{1,200}) (?:\(root-commit\) )?[0-9a-f]{7,40}\]"
    r"|^Switched to (?:a new )?branch '(.{1,200})'",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Purpose:
    line: str  # The commands that do something, without the `cd`, variables and pipes around them.
    is_test: bool
    is_check: bool


def purpose_of(command: str) -> Purpose | None:
    """None for a command that only looks around."""
    doing = []
    for simple in shell_syntax.split(command[:COMMAND_MAX_CHARS]):
        words = shell_syntax.unwrapped(simple.words)
        if words[:2] == ["git", "-C"]:
            words = ["git", *words[3:]]
        line = " ".join(words)
        if line and not _LOOKS.match(line):
            doing.append(line[:300])
    runs = [line for line in doing if not _NOT_TESTS.match(line)]
    tests = [line for line in runs if _TESTS.search(line)]
    checks = [line for line in runs if _CHECKS.search(line[:60])]
    chosen = [line for line in runs if line in tests or line in checks] or doing
    return Purpose(" && ".join(chosen[:3]), bool(tests), bool(checks)) if doing else None


def ends_of(output: str) -> str:
    if len(output) > 2 * OUTPUT_ENDS_CHARS:
        start, end = output[:OUTPUT_ENDS_CHARS], output[-OUTPUT_ENDS_CHARS:]
        output = start.rpartition("\n")[0] + "\n" + (end.partition("\n")[2] or end)
    return printable(output)


def reports_failure(output: str) -> bool:
    """A pipe into `tail` hides the exit code of a test run."""
    return bool(_BAD_TALLY.search(output))


def outcome(output: str, *, failed: bool, tally_only: bool) -> str:
    """The line or two that say the most."""
    lines = [line.strip(" \t=!")[:300] for line in output.splitlines()]
    lines = [line for line in lines if line and not _WRAPPER.match(line)]
    tallies = [line for line in lines if _TALLY.search(line)]
    if not failed:
        tallies = [line for line in tallies if not line.startswith("0 fail")]
        return (tallies or ([] if tally_only and len(lines) > 3 else lines) or [""])[-1]
    counts = [line for line in tallies if _BAD_TALLY.search(line)][-1:]
    causes = [line for line in lines if _CAUSE.search(line) and line not in counts]
    causes = [line for line in causes if _PLAIN_CAUSE.match(line)] or causes
    chosen = causes[: 2 if causes and causes[0].startswith("--- FAIL") else 1]
    return "; ".join([*chosen, *counts] or lines[-1:])


def commits(output: str) -> list[tuple[str, str]]:
    """The hash and subject of each commit that git reports having made."""
    return _COMMIT.findall(output)


def branch(output: str) -> str:
    """The last that git committed to or switched to. Codex records only the first."""
    return "".join((_BRANCH.findall(output) or [()])[-1])


def covers(passed: str, failed: str) -> bool:
    """Whether the success of one command shows that another's failure is over."""
    return all(
        any(new <= old or (len(old) > 2 and old <= new) for new in _operands(passed))
        for old in _operands(failed)
    )


@lru_cache(maxsize=512)
def _operands(line: str) -> list[set[str]]:
    return [
        {word for word in re.split("[ :]+", part) if word[:1] != "-" and word not in ("./...", ".")}
        for part in line.split(" && ")
    ]
