"""Splits a command line into simple commands. It runs nothing and expands nothing."""

import re
from dataclasses import dataclass, field

# Here-documents aside, no real command line has this many words.
MAX_TOKENS = 5000
_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\n)*+(?:
        \#[^\n]*+
      | (?P<redirect>\d?<<<|\d?<<-?|[\d&]?>>|\d?>&|[\d&]?>\|?|\d?<)
      | (?P<operator>&&|\|\||\|&?|[;&()\n])
      | (?P<word>(?:\$\([^()]*+\)|[^\s;&|()<>'"\\$]++|\$|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.)++)
    )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\([^\w.])""", re.DOTALL)
# Words that stand before the program that is run.
_LEAD = re.compile(r"\w+=.*|then|do|else|if|\{|!", re.DOTALL)
_WRAPPERS = frozenset(("sudo", "env", "time", "command", "nice", "timeout"))
_DURATION = re.compile(r"[\d.]+[smh]?")
_ESCAPE = re.compile(r'\\([$`"\\])')


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)
    heredoc: str | None = None
    then: str = ""  # The operator that follows it.


def split(line: str) -> list[Command]:
    commands = [Command()]
    heredocs: list[tuple[Command, str]] = []
    redirect = ""
    position = 0
    for _ in range(MAX_TOKENS):
        if not (token := _TOKEN.match(line, position)):
            break
        position = token.end()
        if token.lastgroup == "word":
            word = _QUOTED.sub(_unquote, token["word"])
            if redirect in ("<<", "<<-"):
                heredocs.append((commands[-1], word))
            elif redirect:
                commands[-1].redirects.append((redirect, word))
            else:
                commands[-1].words.append(word)
            redirect = ""
        elif token.lastgroup == "redirect":
            redirect = token["redirect"]
        elif token.lastgroup == "operator":
            commands[-1].then, redirect = token["operator"], ""
            commands.append(Command())
            while heredocs and token["operator"] == "\n":
                command, delimiter = heredocs.pop(0)
                ending = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE)
                end = ending.search(line, position)
                command.heredoc = line[position : end.start() if end else None]
                position = end.end() if end else len(line)
    return commands


def unwrapped(words: list[str]) -> list[str]:
    """From the program on. A wrapper with options is the program: `command -v` runs nothing."""
    for index, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        wraps = word in _WRAPPERS and not following.startswith("-")
        is_deadline = index and words[index - 1] == "timeout" and _DURATION.fullmatch(word)
        if not (wraps or is_deadline or _LEAD.fullmatch(word)):
            return words[index:]
    return []


def _unquote(match: re.Match[str]) -> str:
    if match[2] is not None:
        return _ESCAPE.sub(r"\1", match[2])
    return match[1] or match[3] or ""
