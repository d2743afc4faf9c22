"""A result as lines: what they are, how they are numbered, and how to recognise them again."""

from hooks_installer.compression.commands import LOG, READ, SEARCH, TEXT, Intent, intent_of
from hooks_installer.compression.result import Result, split_number
from hooks_installer.compression.window import Source, fingerprint

LABEL_MAX_CHARS = 48


class Page:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.intent = _intent(result)
        self.first_line = self.intent.first_line
        self.numbered = 0  # How many lines, from the top, show their numbers.
        self.lines = result.text.removesuffix("\n").split("\n")
        # Without those numbers, so that `nl` and `cat` compare equal, and so do moved lines.
        self.bodies = self._unnumbered() if self._asked_for_numbers() else self.lines
        self.hashes = list(map(fingerprint, self.bodies))

    def replace(self, lines: list[str]) -> None:
        self.lines = self.bodies = lines
        self.hashes = list(map(fingerprint, lines))

    def as_source(self) -> Source:
        return self._label(), self.intent.paths, self.first_line, self.hashes

    def _asked_for_numbers(self) -> bool:
        """Otherwise numbers are the file's own first column."""
        command = f" {self.result.target}"
        numbering = self.result.kind == "read" or " nl " in command or " cat -n" in command
        return numbering and self.intent.shows == READ

    def _unnumbered(self) -> list[str]:
        first = split_number(self.lines[0])[0]
        if not first:
            return self.lines
        self.first_line = first
        bodies = []
        for expected, line in enumerate(self.lines, first):
            number, body = split_number(line)
            if number != expected:
                break
            bodies.append(body)
        self.numbered = len(bodies)
        return bodies + self.lines[self.numbered :]

    def _label(self) -> str:
        if len(self.intent.paths) == 1:
            return "/".join(self.intent.paths[0].split("/")[-2:])[-LABEL_MAX_CHARS:]
        if self.result.kind != "shell" or not self.result.target:
            return "a result"
        command = " ".join(self.result.target[: 4 * LABEL_MAX_CHARS].split())
        return f"`{command[:LABEL_MAX_CHARS]}{'…' * (len(command) > LABEL_MAX_CHARS)}`"


def _intent(result: Result) -> Intent:
    if result.kind == "read":
        return Intent(READ, (result.target.replace("\\", "/"),), result.first_line)
    if result.kind != "shell":
        return Intent(SEARCH if result.kind == "search" else TEXT)
    intent = intent_of(result.target)
    if intent.shows in (LOG, SEARCH) and ("\n@@ -" in result.text or "m@@ -" in result.text):
        return Intent(TEXT)  # Whatever printed it, this holds a diff.
    paths = tuple(path.removeprefix("./") for path in intent.paths)
    return Intent(intent.shows, paths, intent.first_line)
