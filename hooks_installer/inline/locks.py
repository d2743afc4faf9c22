"""Locks between processes and threads, which the system frees when their holder dies."""

import os
import sys
import time

from hooks_installer.errors import BackscrollError
from hooks_installer.inline.files import open_private

POLL_SECONDS = 0.02
# Longer than redacting a 1 GB transcript takes.
PATIENCE_SECONDS = 600


class FileLock:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self._descriptor: int | None = None

    def acquire(self, patience_seconds: float) -> bool:
        descriptor = open_private(self._path, os.O_RDWR | os.O_CREAT)
        deadline = time.monotonic() + patience_seconds
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return False
            time.sleep(POLL_SECONDS)
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> None:
        if not self.acquire(PATIENCE_SECONDS):
            raise BackscrollError(f"Another process has held {self._path} too long. Try again.")

    def __exit__(self, *_: object) -> None:
        self.release()


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
