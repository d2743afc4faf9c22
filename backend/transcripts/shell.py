"""The files that a shell command reads and writes, as far as its text tells."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from backend.transcripts import diffs
from backend.transcripts.model import FileTouch
from backend.transcripts.shell_syntax import Command, split, unwrapped

Range = tuple[int | None, int | None]

_WORTH_READING = re.compile(
    r">|\b(?:cat|bat|nl|less|head|tail|sed|perl|tee|mv|cp|rm|touch|apply_patch|Get-Content)\b"
)
_NOT_A_FILE = re.compile(r"[$`*?{}\n]|^/dev/|^-|^\.{0,2}/?$")
_SED_PRINT = re.compile(r"\s*(\d{1,9})(?:,(?:(\+?)(\d{1,9})|(\$)))?p\s*")
_LINE_COUNT = re.compile(r"(?:^| )(?:-n ?|--lines[= ]|-)(\+?)(\d{1,9})(?= |$)")
_IN_PLACE = re.compile(r"-[Enprs0]*i.*|--in-place.*")
_WHOLE_READERS = frozenset({"cat", "bat", "nl", "less", "Get-Content"})
_OPTIONS_WITH_VALUE = {
    "head": {"-n", "-c", "--lines"},
    "tail": {"-n", "-c", "--lines"},
    "sed": {"-e", "-f"},
    "perl": {"-e", "-pe"},
    "nl": {"-b", "-w", "-s", "-v", "-n"},
    "touch": {"-d", "-t", "-r"},
    "Get-Content": {"-TotalCount", "-Tail", "-Encoding"},
}


def touches(line: str, cwd: str) -> list[FileTouch]:
    if not _WORTH_READING.search(line):
        return []
    found: list[FileTouch] = []
    outer_folders = []
    commands = split(line)
    for command in commands:
        words = unwrapped(command.words)
        command.words = words[1:] if words[:1] == ["git"] else words  # `git mv` is `mv`.
    for index, command in enumerate(commands):
        if command.words[:1] in (["cd"], ["pushd"]):
            cwd = diffs.resolve(command.words[-1] if command.words[1:] else "~", cwd)
        previous = commands[index - 1] if index and commands[index - 1].then == "|" else None
        following = commands[index + 1] if command.then == "|" else None
        for touch in _touches(command, previous, following):
            if not _NOT_A_FILE.search(touch.path):
                touch.path, touch.shell = diffs.resolve(touch.path, cwd), True
                if "$" not in touch.path:
                    found.append(touch)
        if command.then == "(":
            outer_folders.append(cwd)
        elif command.then == ")" and outer_folders:
            cwd = outer_folders.pop()
    return found


def _touches(
    command: Command, previous: Command | None, following: Command | None
) -> Iterator[FileTouch]:
    program, operands = _program(command)
    written = [pair for pair in command.redirects if pair[0].lstrip("1&") in (">", ">>", ">|")]
    if program == "tee":
        appends = "-a" in command.words or "--append" in command.words
        written += [(">>" if appends else ">", path) for path in operands]
    for operator, path in written:
        content = _printed(previous if program == "tee" and previous else command)
        how: Literal["edit", "create"] = "edit" if operator.endswith(">>") else "create"
        yield FileTouch(path, how, diff=diffs.replacement("", content))

    if program == "apply_patch":
        yield from diffs.from_patch(command.heredoc or "".join(operands), "")
    elif program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, command.words)):
        yield from (FileTouch(path, "edit") for path in operands)
    elif program == "rm" and "--cached" not in command.words:
        yield from (FileTouch(path, "delete") for path in operands)
    elif program == "touch":
        yield from (FileTouch(path, "create") for path in operands)
    elif program in ("mv", "cp") and len(operands) > 1:
        *sources, target = operands
        for source in sources:
            if program == "mv":
                yield FileTouch(source, "delete")
            is_folder = len(sources) > 1 or target.endswith(("/", "."))
            name = posixpath.basename(source)
            yield FileTouch(posixpath.join(target, name) if is_folder else target, "create")
    elif not written and (program in _WHOLE_READERS or program in ("sed", "head", "tail")):
        operands += [path for operator, path in command.redirects if operator == "<"]
        is_cut_later = following and program in _WHOLE_READERS and len(operands) == 1
        ranges = _ranges(following if following and is_cut_later else command)
        yield from (FileTouch(path, "read", *lines) for path in operands for lines in ranges)


def _program(command: Command) -> tuple[str, list[str]]:
    """The program's name, and those of its arguments that may be files."""
    if not command.words:
        return "", []
    program = posixpath.basename(command.words[0])
    with_value = _OPTIONS_WITH_VALUE.get(program, set())
    operands = [
        word
        for before, word in zip(command.words, command.words[1:], strict=False)
        if word and not word.startswith("-") and before not in with_value
    ]
    script_comes_first = program in ("sed", "perl") and with_value.isdisjoint(command.words)
    return program, operands[1:] if script_comes_first else operands


def _printed(command: Command) -> str:
    program, operands = _program(command)
    if program == "echo":
        return " ".join(operands)
    return (command.heredoc or "") if program in ("cat", "tee") else ""


def _ranges(command: Command) -> list[Range]:
    program, _ = _program(command)
    ranges: list[Range] = []
    if program == "sed" and "-n" in command.words:
        for part in ";".join(command.words).split(";"):
            if match := _SED_PRINT.fullmatch(part):
                start = int(match[1])
                end = int(match[3] or start) + (start if match[2] else 0)
                ranges.append((start, None if match[4] else end))
    elif program in ("head", "tail"):
        lines = _LINE_COUNT.search(" ".join(command.words))
        if program == "tail" and lines and lines[1]:
            ranges.append((int(lines[2]), None))
        elif program == "head" and not any(word.startswith("-c") for word in command.words):
            ranges.append((1, int(lines[2]) if lines else 10))
    return ranges or [(None, None)]
