"""From an assistant's files to the server: project identity, the spool, uploads and history."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hooks_installer.capture.caller import current_session
    from hooks_installer.capture.project import labels_for
    from hooks_installer.capture.services import (
        cached_policy,
        flush_session,
        forget_session,
        forget_waiting,
        labels_to_send,
        login_for_capture,
        redactor_for,
    )

__all__ = [
    "cached_policy",
    "current_session",
    "flush_session",
    "forget_session",
    "forget_waiting",
    "labels_for",
    "labels_to_send",
    "login_for_capture",
    "redactor_for",
]
_MODULES = {"current_session": "caller", "labels_for": "project"}


def __getattr__(name: str) -> object:
    """Imports on first use: a hint needs one module of this package, and has 300 ms."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'services')}"), name)
