"""Edits JSON with comments in place. Removing what was added gives back the very same text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

# Settings nest a handful of levels.
MAX_DEPTH = 100

Path = tuple[str | int, ...]

_SPACE = " \t\r\n"
_TRIVIA = re.compile(r"(?:[ \t\r\n\ufeff]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_LINE_START = re.compile(r"\r?\n([ \t]*)")
_LINE_COMMENT = re.compile(r"//[^\r\n]*\Z")
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class _Node:
    start: int
    end: int = 0
    value: Any = None
    members: list["_Member"] = field(default_factory=list)


@dataclass
class _Member:
    key: str | int
    start: int
    node: _Node
    comma: int | None


class Document:
    """Raises ValueError, naming the line, for text that is not a JSON object."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'\n([ \t]+)"', text)
        self._indent = indented[1] if indented else "  "
        self._load(text)

    @property
    def value(self) -> dict[str, Any]:
        return dict(self._root.value)

    def has(self, path: Path) -> bool:
        return self._find(path) is not None

    def get(self, path: Path) -> Any:
        node = self._find(path)
        return None if node is None else node.value

    def set(self, path: Path, value: object) -> None:
        """Missing containers are made. An index one past the end appends."""
        if node := self._find(path):
            if node.value != value:
                parent = self._node(path[:-1])
                self._splice(node.start, node.end, self._render(value, parent, node.start))
        elif (container := self._find(path[:-1])) is None:
            self.set(path[:-1], [value] if isinstance(path[-1], int) else {path[-1]: value})
        elif isinstance(container.value, list if isinstance(path[-1], int) else dict):
            self._insert(container, path[-1], value)
        else:
            kind = "a list" if isinstance(path[-1], int) else "an object"
            raise ValueError(f"{'.'.join(map(str, path[:-1]))} should be {kind}")

    def remove(self, path: Path) -> None:
        parent, text = self._node(path[:-1]), self.text
        index = max(i for i, member in enumerate(parent.members) if member.key == path[-1])
        member = parent.members[index]
        start = len(text[: member.start].rstrip(_SPACE))
        end = member.node.end
        previous_comma = parent.members[index - 1].comma if index else None
        after_previous = previous_comma or parent.start
        kept = ""
        if member.comma is not None:
            kept, end = text[end : member.comma], member.comma + 1
        closing = _LINE_START.match(text, end)
        if closing and len(parent.members) == 1 and start == parent.start + 1 and not kept:
            end = min(closing.end(), closing.start(1) + len(self._indent_at(parent.start)))
        elif not closing and _LINE_COMMENT.search(text, after_previous, start):
            start = member.start  # Or the comment would swallow what follows.
        text = text[:start] + kept + text[end:]
        if member.comma is None and previous_comma:
            text = text[:previous_comma] + text[previous_comma + 1 :]
        self._load(text)

    def _insert(self, container: _Node, key: str | int, value: object) -> None:
        name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        text, at = self.text, self._end_of_content(container)
        if not container.members:
            outer = self._newline + self._indent_at(container.start)
            entry = outer + self._indent + name + self._pretty(value, outer + self._indent)
            self._splice(at, at, entry + (outer if at == container.start + 1 else ""))
            return
        last = container.members[-1]
        lead = self._newline + self._indent_at(last.start) if self._is_tall(container) else " "
        entry = lead + name + self._render(value, container, last.start)
        if last.comma is None:
            self._splice(last.node.end, at, f",{text[last.node.end : at]}{entry}")
        else:
            self._splice(at, at, f"{entry},")

    def _render(self, value: object, container: _Node, beside: int) -> str:
        if not self._is_tall(container):
            return json.dumps(value, ensure_ascii=False)
        return self._pretty(value, self._newline + self._indent_at(beside))

    def _pretty(self, value: object, line_start: str) -> str:
        return json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", line_start)

    def _is_tall(self, container: _Node) -> bool:
        """Its members have lines of their own."""
        opening = self.text[container.start : container.members[0].start]
        return "\n" in opening + self.text[self._end_of_content(container) : container.end]

    def _end_of_content(self, container: _Node) -> int:
        return len(self.text[: container.end - 1].rstrip(_SPACE))

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _splice(self, start: int, end: int, new: str) -> None:
        self._load(self.text[:start] + new + self.text[end:])

    def _node(self, path: Path) -> _Node:
        if (node := self._find(path)) is None:
            raise KeyError(path)
        return node

    def _find(self, path: Path) -> _Node | None:
        node = self._root
        for key in path:
            # Of two members with one name, readers take the last.
            member = next((m for m in reversed(node.members) if m.key == key), None)
            if member is None:
                return None
            node = member.node
        return node

    def _load(self, text: str) -> None:
        self.text = text
        self._root = self._parse(_skip(text, 0), 0)
        if (after := _skip(text, self._root.end)) < len(text):
            self._fail("Extra text", after)
        if not isinstance(self._root.value, dict):
            self._fail("Expecting an object", self._root.start)

    def _parse(self, start: int, depth: int) -> _Node:
        text = self.text
        closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
        if closer is None:
            value, end = _DECODER.raw_decode(text, start)
            return _Node(start, end, value)
        if depth > MAX_DEPTH:
            self._fail(f"Nested more than {MAX_DEPTH} deep", start)
        members: list[_Member] = []
        position = _skip(text, start + 1)
        while not text.startswith(closer, position):
            if members and members[-1].comma is None:
                self._fail(f"Expecting ',' or '{closer}'", position)
            key, value_at = (
                self._parse_name(position) if closer == "}" else (len(members), position)
            )
            node = self._parse(value_at, depth + 1)
            after = _skip(text, node.end)
            comma = after if text.startswith(",", after) else None
            members.append(_Member(key, position, node, comma))
            position = after if comma is None else _skip(text, comma + 1)
        values = {member.key: member.node.value for member in members}
        return _Node(start, position + 1, values if closer == "}" else [*values.values()], members)

    def _parse_name(self, position: int) -> tuple[str, int]:
        if not self.text.startswith('"', position):
            self._fail("Expecting a name in double quotes", position)
        name, end = _DECODER.raw_decode(self.text, position)
        colon = _skip(self.text, end)
        if not self.text.startswith(":", colon):
            self._fail("Expecting ':'", colon)
        return name, _skip(self.text, colon + 1)

    def _fail(self, message: str, position: int) -> NoReturn:
        raise json.JSONDecodeError(message, self.text, position)


def is_blank(text: str) -> bool:
    """Nothing but white space and comments."""
    return _skip(text, 0) == len(text)


def _skip(text: str, position: int) -> int:
    trivia = _TRIVIA.match(text, position)
    return trivia.end() if trivia else position
