"""From an assistant's files to the server: project identity, the spool, uploads and history."""

from hooks_installer.capture.caller import current_session
from hooks_installer.capture.project import labels_for
from hooks_installer.capture.services import (
    add_hook_record,
    cached_policy,
    flush_session,
    forget_session,
    login_for_capture,
    redactor_for,
)

__all__ = [
    "add_hook_record",
    "cached_policy",
    "current_session",
    "flush_session",
    "forget_session",
    "labels_for",
    "login_for_capture",
    "redactor_for",
]
