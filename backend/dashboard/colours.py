"""One colour for one thing, on every page: a colour depends on the thing's name alone."""

import re
import zlib

HUES = ("indigo", "orange", "teal", "pink", "blue", "yellow", "purple", "green", "red", "brown")
SHADES = ("", " pale", " deep")

_NAMED = {
    "indigo": (
        "",
        "cost",
        "tokens",
        "sessions",
        "context",
        "cursor",
        "input",
        "range cache",
        "live today",
    ),
    "orange": ("claude code", "output", "shell compaction"),
    "teal": ("codex", "cache read", "hash dedupe"),
    "purple": ("copilot cli", "reasoning"),
    "pink": ("vs code copilot", "vscode copilot"),
    "blue": ("gemini cli",),
    "yellow": ("cache write",),
    "green": ("saved", "removed", "eligible"),
    "red": ("failed", "harm", "wasted"),
    "grey": ("other", "others", "unknown", "kept", "excluded", "not yet live"),
}
_HUE_OF = {name: hue for hue, names in _NAMED.items() for name in names}
# Models that are charted together are mostly near versions, which so get different hues.
_MODEL_FAMILIES = {"opus": 1, "sonnet": 5, "haiku": 9, "gpt": 7, "gemini": 0}
_MODEL = re.compile(rf"(?:claude )?({'|'.join(_MODEL_FAMILIES)}) (\d)(?:[ .](\d)\b)?( [a-z])?")


def colour_of(name: str) -> str:
    """CSS classes that set `--colour`. `cache_read_tokens` and "Cache read" are one thing."""
    key = re.sub(r"[-_\s]+", " ", name.lower()).removesuffix(" tokens")
    if key in _HUE_OF:
        return f"hue-{_HUE_OF[key]}"
    if model := _MODEL.match(key):
        family, major, minor, variant = model.groups()
        hue = HUES[(_MODEL_FAMILIES[family] + int(major) + int(minor or 0)) % len(HUES)]
        return f"hue-{hue}{' pale' if variant else '' if key.startswith('claude') else ' deep'}"
    shade, index = divmod(zlib.crc32(key.encode(errors="replace")), len(HUES))
    return f"hue-{HUES[index]}{SHADES[shade % len(SHADES)]}"
