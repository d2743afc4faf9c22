"""Finds secrets in decoded text, and the places in encoded text that deserve a look."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

import re2

from hooks_installer.redaction.patterns import check_pattern, compiled, literal, options
from hooks_installer.redaction.rules import BUILTIN, Rule

_MARKER = re.compile(rb"\[REDACTED:[a-z-]{1,30}\]")
_MARKER_MAX_BYTES = 41
# A printable character that was escaped without need could hide any hint. Go escapes & < > always.
_NEEDLESS_ESCAPE = r"\\(?:/|u00(?:2[^6]|3[^cCeE]|[4-7]))"
_ANCHOR = re.compile(r"(?<!\[)\^|\$|\\[Az]")
_HINT_CHARS = 12


class Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes


class Finder:
    def __init__(self, patterns: Sequence[str], values: Sequence[str], builtin: bool) -> None:
        self._rules = [
            *(BUILTIN if builtin else ()),
            *(_value_rule(value) for value in values if value.strip()),
            *map(_custom_rule, patterns),
        ]
        self._hints = compiled("|".join([_NEEDLESS_ESCAPE, *(rule.hint for rule in self._rules)]))
        self._compiled: dict[int, Any] = {}

    def suspect(self, data: bytes, start: int, end: int) -> tuple[int, int] | None:
        """The next range that may be part of a secret. Nearly all bytes meet only this scan."""
        hit = self._hints.search(data, start, end) if start < end else None
        return hit.span() if hit else None

    def matches(self, text: bytes) -> Iterator[tuple[int, Edit]]:
        """Each secret in `text`, with where the match that revealed it begins."""
        for index in sorted(self._which.Match(text) or ()):
            rule = self._rules[index]
            if index not in self._compiled:
                self._compiled[index] = compiled(rule.pattern)
            marker = f"[REDACTED:{rule.kind}]".encode()
            for match in self._compiled[index].finditer(text):
                if rule.accepts is None or rule.accepts(match):
                    group = 0 if rule.kind == "custom" else match.lastindex or 0
                    for start, end in _outside_markers(text, *match.span(group)):
                        yield match.start(), Edit(start, end, marker)

    @cached_property
    def _which(self) -> Any:
        every = re2.Set.SearchSet(options())
        for rule in self._rules:
            every.Add(rule.pattern.encode(errors="surrogatepass"))
        every.Compile()
        return every


def _outside_markers(text: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    for marker in _MARKER.finditer(
        text, max(0, start - _MARKER_MAX_BYTES), end + _MARKER_MAX_BYTES
    ):
        if start < min(marker.start(), end):
            yield start, min(marker.start(), end)
        start = max(start, marker.end())
    if start < end:
        yield start, end


def _value_rule(value: str) -> Rule:
    forms = dict.fromkeys([value, quote(value, safe="", errors="surrogatepass")])
    never_escaped = max(re.findall(r"[A-Za-z0-9_.~-]*", value), key=len)[:_HINT_CHARS]
    pattern = "|".join(map(literal, forms))
    return Rule("env", pattern, literal(never_escaped) or rf"{pattern}|\\")


def _custom_rule(pattern: str) -> Rule:
    check_pattern(pattern)
    # Nothing is known of how its matches look when escaped, so every escaped string is decoded.
    # An anchor refers to a field's edges, so then every field is.
    hint = r"[^\s,:{}\[\]]" if _ANCHOR.search(pattern) else r"\\"
    return Rule("custom", f"(?m:{pattern})", f"(?m:{pattern})|{hint}")
