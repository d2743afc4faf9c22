"""Which parts are injected, and how long each may wait. It imports nothing: hooks read it."""

import os

from hooks_installer.inline.files import home_path, read_or_empty, write_private

RESTORE, INSTRUCTION, HINTS = PARTS = ("restore", "instruction", "hints")
FOLDER = "injection"
WAIT_SECONDS = {RESTORE: 1.5, HINTS: 0.3}
# Assistants give a hook a minute.
WAIT_MAX_SECONDS = 50


def enabled_parts() -> list[str]:
    """BACKSCROLL_INJECT lists the parts to keep, and overrides the saved choice."""
    named = os.environ.get("BACKSCROLL_INJECT", "").strip().lower()
    if named in ("true", "1", "yes", "on", "all"):
        return list(PARTS)
    return [part for part in PARTS if part in named] if named else saved_parts()


def saved_parts() -> list[str]:
    off = read_or_empty(home_path(FOLDER, "off")).decode(errors="replace").split()
    return [part for part in PARTS if part not in off]


def save_parts(parts: list[str]) -> None:
    write_private(home_path(FOLDER, "off"), " ".join(p for p in PARTS if p not in parts).encode())


def wait_seconds(part: str) -> float:
    try:
        chosen = float(os.environ.get("BACKSCROLL_INJECT_WAIT_SECONDS", ""))
    except ValueError:
        chosen = 0
    return min(chosen, WAIT_MAX_SECONDS) if chosen > 0 else WAIT_SECONDS[part]
