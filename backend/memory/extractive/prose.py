"""Turns Markdown into flat lines that stay valid Markdown wherever they are cut or put."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from backend.common.text import one_line

# What matters in a longer message is rarely further in, and the rest is one expansion away.
READ_MAX_CHARS = 12_000

_CONTROL = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\u2500-\u257f]")
# Where a sentence was wrapped by hand, or by the terminal that it was pasted from.
_WRAP = re.compile(r"(?<=[^\n]{50}[\w,`/)]) *\n *(?=[a-z(]|`[^`])")
_FENCE = re.compile(r"(?:[-*] )?(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r"#{1,6} +(.*)|(?:\d{1,2}\. +)?\*\*([^*]{1,80})\*\*:?$")
_NUMBER = re.compile(r"^\d{1,2}\. +")
_MARKER = re.compile(r"(?:(?:[-*+•]|\d{1,3}[.)]|\[[ xX]\]) +)+")
_TABLE_OR_RULE = re.compile(r"\||[-=_*:| ]{3,}$|[^`]* \| [^`]* \| [^`]*$")
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()]{0,500}\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.) +|(?<=[。！？])")
_BLOCK_START = re.compile(r"^(?: +|[~=+*_-]++(?= |$)|\d{1,9}[.)](?= |$)|[#>|]+|~{3,})++")


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    heading: str  # The nearest heading, or line that ends with a colon, above it.
    is_item: bool = False
    is_heading: bool = False


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def blocks(text: str) -> Iterator[Block]:
    """The lines of prose, without code blocks, tables or markup other than inline code."""
    fence = heading = ""
    for raw in _WRAP.sub(" ", printable(text[:READ_MAX_CHARS])).splitlines():
        line = raw.strip().lstrip("> ").removesuffix("\\").rstrip()
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opened := _FENCE.match(line):
            fence = opened[1]
        elif titled := _HEADING.match(line):
            heading = _inline(_NUMBER.sub("", titled[1] or titled[2] or "")).rstrip(":")
            yield Block(heading, heading, is_heading=True)
        elif line and not _TABLE_OR_RULE.match(line[:400]):
            marker = _MARKER.match(line)
            line = _inline(line[marker.end() if marker else 0 :])
            if not marker and line.endswith(":"):
                heading = line
            if line:
                yield Block(line, heading, is_item=bool(marker))


def _inline(line: str) -> str:
    pieces = re.sub("`{2,}", "`", _LINK.sub(r"\1", line)).split("`")
    pieces[::2] = [piece.replace("**", "") for piece in pieces[::2]]
    return "`".join(pieces).strip()


def sentences(text: str) -> list[str]:
    found: list[str] = []
    for piece in filter(None, _SENTENCE_END.split(text)):
        if found and found[-1].count("`") % 2:
            found[-1] += f" {piece}"
        else:
            found.append(piece)
    return found


def lead(text: str, max_chars: int) -> str:
    """The start of a message's prose, as one line."""
    line, after_item = "", False
    for block in blocks(text):
        if line and not line.endswith(tuple(".:;,!?。！？")):
            line += ";" if block.is_item and after_item else ":" if block.is_item else "."
        line += f" {block.text}{':' if block.is_heading else ''}"
        after_item = block.is_item
        if len(line) > max_chars:
            break
    return clip(line.strip(" :"), max_chars) or code(text.replace("```", " "), max_chars // 2)


def clip(line: str, max_chars: int) -> str:
    """Cuts at the end of a sentence where one is near, and never leaves inline code open."""
    line = one_line(line, max_chars + 2)
    if len(line) > max_chars:
        start = line[:max_chars]
        ends = [end.start() for end in _SENTENCE_END.finditer(start)]
        if ends and ends[-1] > max_chars * 0.6:
            line = start[: ends[-1]]
        else:
            space = start.rfind(" ")
            line = (start[:space] if space > max_chars * 0.6 else start).rstrip(" ,;:") + "…"
    if line.count("`") % 2:
        before, _, after = line.rpartition("`")
        line = before + after
    return _BLOCK_START.sub("", line)


def code(text: str, max_chars: int) -> str:
    flat = one_line(printable(text[: max_chars * 8]).replace("`", "'"), max_chars)
    return f"`{flat}`" if flat else ""
