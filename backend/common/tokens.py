"""Estimates tokens with no vocabulary to load: 3 to 8% over o200k_base on code and prose."""

import re
from itertools import islice

_PIECE = re.compile(
    r"[ _]?[A-Z]?[a-z]{1,10}| ?[A-Z]{1,4}|\d{1,3}|[!-/:-@\[-`{-~]{1,3}\n*"
    r"| ?[\u0080-\u07ff]{1,4}|[\u2e80-\ud7ff]{1,2}|\s{1,32}|.",
    re.DOTALL,
)
# A longer text is estimated from evenly spaced samples, so that any length costs the same.
_SAMPLES, _SAMPLE_CHARS = 16, 1000


def estimate_tokens(text: str) -> int:
    if len(text) <= _SAMPLES * _SAMPLE_CHARS:
        return _PIECE.subn("", text)[1]
    step = len(text) // _SAMPLES
    sample = "".join(text[n * step : n * step + _SAMPLE_CHARS] for n in range(_SAMPLES))
    return estimate_tokens(sample) * len(text) // len(sample)


def first_tokens(text: str, count: int) -> str:
    """The longest start of `text` that has at most `count` tokens."""
    beyond = next(islice(_PIECE.finditer(text), max(count, 0), None), None)
    return text[: beyond.start()] if beyond else text
