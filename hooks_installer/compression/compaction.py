"""shell_compaction: drops what a program prints only to show that it is busy or well."""

from hooks_installer.compression.errors import may_be_error, reports_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# About 2,000 tokens.
LONG_RESULT_CHARS = 8000
HEAD_CHARS = 1500
TAIL_CHARS = 2500
LONG_LINE_CHARS = 3000
# An error's explanation usually follows it.
LINES_BEFORE_ERROR = 1
LINES_AFTER_ERROR = 4
# A few ticks are more likely a status report, which is the answer, than a test run.
NOISE_MIN_LINES = 6
GAP_MIN_CHARS = 80
OMITTED = " omitted]"

_PASSING = (
    *("--- PASS: ", "=== RUN ", "=== PAUSE ", "=== CONT ", "ok  \t", "PASS ", "PASSED "),
    *("✓ ", "✔ ", "√ ", "(pass) ", "[       OK ]", "[ RUN      ]"),
)
_PROGRESS = (
    *("Compiling ", "Downloading ", "Downloaded ", "Checking ", "Fresh ", "Collecting "),
    *("Requirement already satisfied", "Using cached ", "go: downloading ", "Unpacking "),
    *("Preparing to unpack ", "Selecting previously ", "Setting up ", "Get:", "Hit:", "Progress: "),
    *("Receiving objects:", "Resolving deltas:", "Counting objects:", "Compressing objects:"),
    *("Enumerating objects:", "Writing objects:", "Updating files:", "npm http ", "transforming ("),
    *("Downloading from ", "Downloaded from ", "━━━", "⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧"),
)
_BUILD_STEPS = ("Building ", "Compiling ", "Linking ", "Built target ", "Generating ")


def without_colour(line: str) -> str:
    """The line as a terminal would leave it, but for an error that was overwritten."""
    if "\x1b[" in line:
        first, *rest = line.split("\x1b[")
        line = first + "".join(part.lstrip("0123456789;:?")[1:] for part in rest)
    if "\r" in line:
        *earlier, last = line.rstrip("\r").split("\r")
        line = " ".join([*filter(may_be_error, earlier), last])
    return line


def without_noise(lines: list[str]) -> list[str]:
    """Notices only count lines. They give no verdict, which is for the exit status to give."""
    noise = [_is_noise(line) for line in lines]
    for index in range(1, len(lines)):
        line = lines[index]
        if line == lines[index - 1] and line.strip() and not may_be_error(line):
            noise[index] = True
    if sum(noise) < NOISE_MIN_LINES:
        return lines
    for index in range(1, len(lines) - 1):
        if noise[index - 1] and not lines[index].strip() and noise[index + 1]:
            noise[index] = True
        elif lines[index - 1].startswith("=== ") and lines[index][:1] == " " and not noise[index]:
            noise[index - 1] = False  # It names the test whose log follows.
    return _without(lines, noise, "passing, progress or repeated lines")


def head_errors_and_tail(lines: list[str], is_error: "Callable[[str], bool]") -> list[str]:
    if sum(map(len, lines)) <= LONG_RESULT_CHARS:
        return lines
    lines = [
        line if len(line) <= LONG_LINE_CHARS or is_error(line) else _clipped(line) for line in lines
    ]
    first, last = _fitting(lines, HEAD_CHARS), len(lines) - _fitting(lines[::-1], TAIL_CHARS)
    unwanted = [first <= index < last for index in range(len(lines))]
    for index, line in enumerate(lines):
        if is_error(line):
            after = min(len(lines), index + LINES_AFTER_ERROR + 1)
            for near in range(max(0, index - LINES_BEFORE_ERROR), after):
                unwanted[near] = False
    return _without(lines, unwanted, "lines")


def _is_noise(line: str) -> bool:
    text = line.strip().removeprefix("remote: ")
    if text.startswith(_PASSING) or text.endswith((" ... ok", "[no test files]", " PASSED")):
        return not reports_error(text)
    if text.startswith(_PROGRESS):
        return not may_be_error(text.replace("thiserror", ""))
    if text.startswith("ok ") and text[3:4].isdigit():
        return not reports_error(text)
    if text.endswith("%]"):
        outcome = text.rpartition("[")[0].split()[-1:]
        return outcome == ["PASSED"] or (bool(outcome) and not outcome[0].strip("."))
    if text.startswith("["):
        step = text.partition("] ")[2]
        return step.startswith("PASSED ") or (
            step.startswith(_BUILD_STEPS) and not may_be_error(step)
        )
    return "%|" in text and not may_be_error(text)


def _without(lines: list[str], unwanted: list[bool], what: str) -> list[str]:
    kept: list[str] = []
    gap: list[str] = []
    for line, drop in zip([*lines, ""], [*unwanted, False], strict=True):
        if drop:
            gap.append(line)
            continue
        kept += [f"[{len(gap)} {what}{OMITTED}"] if sum(map(len, gap)) >= GAP_MIN_CHARS else gap
        kept.append(line)
        gap = []
    return kept[:-1]


def _fitting(lines: list[str], budget: int) -> int:
    for count, line in enumerate(lines):
        budget -= len(line) + 1
        if budget < 0:
            return max(count, 1)
    return len(lines)


def _clipped(line: str) -> str:
    kept = LONG_LINE_CHARS // 4
    return f"{line[:kept]}[{len(line) - 2 * kept} characters{OMITTED}{line[-kept:]}"
