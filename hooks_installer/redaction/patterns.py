"""Compiling patterns with RE2, which matches in linear time whatever it is given."""

from typing import Any

import re2

PATTERN_MAX_CHARS = 1000
# Room for the automaton of every rule at once; RE2 turns to a far slower engine without it.
AUTOMATON_MAX_BYTES = 64 << 20


def options(*, any_bytes: bool = False) -> Any:
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = AUTOMATON_MAX_BYTES
    if any_bytes:
        chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


def compiled(pattern: str, *, any_bytes: bool = False) -> Any:
    return re2.compile(pattern.encode(errors="surrogatepass"), options(any_bytes=any_bytes))


def literal(text: str) -> str:
    return "".join(char if char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)


def check_pattern(pattern: str) -> None:
    """Raises ValueError, with the cause, unless `pattern` can serve as a redaction pattern."""
    if len(pattern) > PATTERN_MAX_CHARS:
        raise ValueError(
            f"The pattern has {len(pattern)} characters; the limit is {PATTERN_MAX_CHARS}."
        )
    try:
        matches_nothing = compiled(pattern).search(b"")
        compiled(f"(?:{pattern})")  # An open \Q would swallow the patterns that follow it.
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(
            f"The pattern is not valid: "
            f"{cause.decode(errors='replace') if isinstance(cause, bytes) else cause}. "
            "Patterns use RE2 syntax, which has no look-around or back-references."
        ) from None
    if matches_nothing:
        raise ValueError("The pattern matches empty text. Make it require at least one character.")
    if "\\C" in pattern.replace("\\\\", ""):
        raise ValueError(r"The pattern uses \C, which can cut a character in two. Use a dot.")
