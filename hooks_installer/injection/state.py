"""What has been said to each session, and which servers are being left alone. Never content."""

import os
import time
from binascii import crc32

from hooks_installer.injection.choices import FOLDER, HINTS, RESTORE
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.files import (
    FailuresLogged,
    home_path,
    open_private,
    read_or_empty,
    write_private,
)
from hooks_installer.inline.presence import file_name, login_mark

INSTRUCTED, RESTORED, COMPACTED, EXCLUDED = "instructed", "restored", "compacted", "excluded"
FIRST_PAUSE_SECONDS, PAUSE_MAX_SECONDS = 15, 300
# Assistants keep a session for resuming about this long.
KEPT_SECONDS = 90 * 24 * 3600


class Told:
    """One session's marks and hint ids, in order. No session's start uses up another's."""

    def __init__(self, call: HookCall) -> None:
        self._path = home_path(FOLDER, "state", file_name(call.client, call.source_id))
        self.marks = read_or_empty(self._path).decode(errors="replace").split()

    def add(self, *marks: str) -> None:
        self.marks += marks
        with open(self._path, "ab", opener=open_private) as file:
            file.write("".join(f"{mark}\n" for mark in marks).encode())

    @property
    def last_block_mark(self) -> str:
        return next((mark for mark in self.marks[::-1] if mark in (RESTORED, COMPACTED)), "")


class Pause:
    """Stops asking for one part, for longer after each failure in a row.

    It goes by folder, because learning which server a folder has would take imports.
    """

    def __init__(self, call: HookCall, part: str) -> None:
        where = f"{login_mark()} {os.environ.get('BACKSCROLL_URL', '')} {call.cwd}"
        self._stem = home_path(FOLDER, "state", f"pause-{crc32(where.encode(errors='replace')):x}")
        self._part = part
        count, _, until = read_or_empty(f"{self._stem}.{part}").partition(b" ")
        self._failures = int(count) if count.isdigit() else 0
        self.is_on = until.isdigit() and 0 < int(until) - call.at <= PAUSE_MAX_SECONDS + 1

    def end(self) -> None:
        if self._failures:
            write_private(f"{self._stem}.{self._part}", b"")

    def extend(self, *, is_down: bool) -> None:
        """One late answer may be a server warming up; and one too slow for hints may restore."""
        failures = max(self._failures + 1, 2 if is_down else 1)
        seconds = min(FIRST_PAUSE_SECONDS * 2 ** min(failures - 2, 9), PAUSE_MAX_SECONDS)
        until = time.time() + seconds if failures > 1 else 0
        for part in (RESTORE, HINTS) if is_down or self._part == RESTORE else (HINTS,):
            write_private(f"{self._stem}.{part}", b"%d %d" % (failures, until))


def remove_old() -> None:
    for entry in os.scandir(home_path(FOLDER, "state")):
        with FailuresLogged():
            if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
                os.unlink(entry.path)
