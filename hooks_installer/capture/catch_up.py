"""Finishes the work of hooks that were killed, or that never came because their assistant was."""

import time
from contextlib import suppress
from pathlib import Path

from hooks_installer.account.home import home, write_atomically
from hooks_installer.capture.calls import replayed, spool_call
from hooks_installer.capture.notes import Note, all_notes
from hooks_installer.clients.sources import SessionKey
from hooks_installer.inline import presence
from hooks_installer.inline.files import FailuresLogged

# A session with no hook for this long is read once more, and then left until its next hook.
SETTLED_AFTER_SECONDS = 3600
# As long as assistants keep their own transcripts.
LEFTOVER_LIFE_SECONDS = 30 * 24 * 3600


def catch_up_on_others(own: SessionKey) -> None:
    for note in all_notes():
        with FailuresLogged():
            settled = note.path.with_suffix(".settled")
            if note.key == own or (settled.exists() and settled.stat().st_mtime > note.written_at):
                continue
            if catch_up(note) and time.time() - note.written_at > SETTLED_AFTER_SECONDS:
                write_atomically(settled, b"")


def catch_up(note: Note) -> bool:
    """A session that ran under another login is not given to this one."""
    is_captured = False
    for line in {line.transcript_path: line for line in note.lines}.values():
        call = replayed(note.key, line.moment, line.transcript_path, line.folders)
        is_other_login = line.login_mark != presence.login_mark()
        is_captured |= spool_call(call, only_if_known=is_other_login) is not None
    return is_captured


def remove_leftovers() -> None:
    """Old notes with their locks, and the drafts of writers that were killed."""
    for pattern in (f"{presence.FOLDER}/*", "spool/*/waiting/.*.tmp"):
        for path in home().glob(pattern):
            with suppress(OSError):
                if _is_old(path):
                    path.unlink()


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > LEFTOVER_LIFE_SECONDS
