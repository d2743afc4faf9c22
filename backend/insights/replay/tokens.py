"""Real `o200k_base` token counts, from a vocabulary that ships with the library."""

from functools import cache
from typing import Any

ENCODING = "o200k_base"
# The library refuses to return very many tokens at once.
PIECE_CHARS = 40_000


@cache
def _encoding() -> Any:
    import bpe_openai  # Slow to load, and only workers need it.

    return bpe_openai.get_encoding(ENCODING)


def count_tokens(text: str) -> int:
    total = start = 0
    while start < len(text):
        end = start + PIECE_CHARS
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        total += len(_encoding().encode_ordinary(text[start:end]))
        start = end
    return total
