"""One colour for one thing, on every page: a colour depends on the thing's name alone."""

import re
import zlib

HUES = ("indigo", "orange", "teal", "pink", "blue", "yellow", "purple", "green", "red", "brown")
SHADES = ("", " pale", " deep")

_NAMED = {
    "indigo": ("", "cost", "tokens", "sessions", "context", "cursor", "input", "range cache"),
    "orange": ("claude code", "output", "shell compaction"),
    "teal": ("codex", "cache read", "hash dedupe"),
    "purple": ("copilot cli", "reasoning"),
    "pink": ("vs code copilot", "vscode copilot"),
    "blue": ("gemini cli",),
    "yellow": ("cache write",),
    "green": ("saved", "removed", "eligible"),
    "red": ("failed", "harm", "wasted"),
    "grey": ("other", "others", "unknown", "kept", "excluded"),
}
_HUE_OF = {name: hue for hue, names in _NAMED.items() for name in names}
_MODEL_FAMILIES = {"opus": "red", "sonnet": "orange", "haiku": "yellow", "gemini": "blue"}


def colour_of(name: str) -> str:
    """CSS classes that set `--colour`. `cache_read_tokens` and "Cache read" are one thing."""
    key = re.sub(r"[-_\s]+", " ", name.lower()).removesuffix(" tokens")
    if key in _HUE_OF:
        return f"hue-{_HUE_OF[key]}"
    shade, index = divmod(zlib.crc32(key.encode(errors="replace")), len(HUES))
    family = (hue for word, hue in _MODEL_FAMILIES.items() if word in key.split())
    return f"hue-{next(family, HUES[index])}{SHADES[shade % len(SHADES)]}"
