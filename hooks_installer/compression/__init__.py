"""Shortens tool results without hiding what the assistant needs. Pure: hook and replay share it.

It runs between a tool and the model, so nothing here imports `re`, `json`, `typing` or
`dataclasses`: each costs about as much as starting Python.
"""

from hooks_installer.compression.engine import MECHANISMS, VERSION, Shortened, compress
from hooks_installer.compression.markers import find_marker, is_marker
from hooks_installer.compression.reach import (
    LIVE_CLIENTS,
    SPILL_NOTICES,
    live_kind,
    may_have_cleared,
)
from hooks_installer.compression.result import Result
from hooks_installer.compression.window import Window
from hooks_installer.compression.written import written_text

__all__ = [
    "LIVE_CLIENTS",
    "MECHANISMS",
    "SPILL_NOTICES",
    "VERSION",
    "Result",
    "Shortened",
    "Window",
    "compress",
    "find_marker",
    "is_marker",
    "live_kind",
    "may_have_cleared",
    "written_text",
]
