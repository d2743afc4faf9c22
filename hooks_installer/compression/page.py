"""A result as lines: what they are, how they are numbered, and how to recognise them again."""

from hooks_installer.compression.commands import READ, SEARCH, TEXT, Intent, intent_of
from hooks_installer.compression.result import Result, split_number
from hooks_installer.compression.window import Source, fingerprint
from hooks_installer.compression.written import new_side

LABEL_MAX_CHARS = 48


class Page:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.intent = _intent(result)
        self.first_line = self.intent.first_line
        self.numbered = 0  # How many lines, from the top, show their numbers.
        # Some clients answer an edit with a sentence, then the numbered lines around the change.
        self.heading = result.text[: result.text.find("\n") + 1] if result.kind == "edit" else ""
        self.lines = result.text[len(self.heading) :].removesuffix("\n").split("\n")
        # Without those numbers, so that `nl` and `cat` compare equal, and so do moved lines.
        self.bodies = self._unnumbered() if self.intent.numbers else self.lines
        self.hashes = list(map(fingerprint, self.bodies))

    def replace(self, lines: list[str]) -> None:
        self.lines = self.bodies = lines
        self.hashes = list(map(fingerprint, lines))

    def as_sources(self) -> list[Source]:
        sources = [(self._label(), self.intent.paths, self.first_line, self.hashes)]
        if self.intent.shows == TEXT and "\n@@ -" in self.result.text:
            hashes = list(map(fingerprint, new_side(self.lines)))
            sources.append((f"the new side of {self._label()}", (), 0, hashes))
        return sources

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
            return _short_path(self.intent.paths[0])
        if self.result.kind != "shell" or not self.result.target:
            return "a result"
        command = " ".join(self.result.target[: 4 * LABEL_MAX_CHARS].split())
        return f"`{command[:LABEL_MAX_CHARS]}{'…' * (len(command) > LABEL_MAX_CHARS)}`"


def written_source(edit: Result) -> Source:
    hashes = list(map(fingerprint, edit.written.split("\n")))
    return f"your edit of {_short_path(edit.target) or 'a file'}", (), 0, hashes


def _short_path(path: str) -> str:
    return "/".join(path.replace("\\", "/").split("/")[-2:])[-LABEL_MAX_CHARS:]


def _intent(result: Result) -> Intent:
    if result.kind == "read" or (result.kind == "edit" and "`cat -n`" in result.text[:1000]):
        return Intent(READ, (result.target.replace("\\", "/"),), result.first_line, numbers=True)
    if result.kind != "shell":
        return Intent(SEARCH if result.kind == "search" else TEXT)
    intent = intent_of(result.target)
    if intent.shows != READ and ("\n@@ -" in result.text or "m@@ -" in result.text):
        return Intent(TEXT)  # Whatever printed it, this holds a diff.
    return intent
