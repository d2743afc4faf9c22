"""The home folder and its small files, the log that `doctor` reads, and files that may vanish."""

import os
import sys
import time

from hooks_installer.errors import BackscrollError

# The organization's wishes for laptops, as of the last server that answered.
POLICY_NAME = "policy.json"
LOG_NAME = "hook.log"
# A few hundred failures; past it the log starts again, and one old log is kept.
LOG_MAX_BYTES = 100_000
PRIVATE_FOLDER_MODE = 0o700
PRIVATE_FILE_MODE = 0o600
# Opening a named pipe must not wait for a writer, and Windows must not translate line ends.
_OPEN_FLAGS = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

_held: dict[str, int] = {}


def home_path(*parts: str) -> str:
    folder = os.path.expanduser(os.environ.get("BACKSCROLL_HOME") or "~/.backscroll")
    return os.path.join(os.path.abspath(folder), *parts)


def make_private_folder(path: str) -> None:
    """Create a folder, and any missing parents, for the owner alone."""
    if not os.path.isdir(path):
        if (parent := os.path.dirname(path)) not in ("", path):
            make_private_folder(parent)
        os.makedirs(path, PRIVATE_FOLDER_MODE, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """An opener for `open`, which creates the file and its folder for the owner alone."""
    make_private_folder(os.path.dirname(path))
    return os.open(path, flags, PRIVATE_FILE_MODE)


def read_or_empty(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def write_private(path: str, content: bytes) -> None:
    """Atomic and owner-only, without the imports of `account.home`."""
    partial = f"{path}.{os.getpid()}.partial"
    with open(partial, "wb", opener=open_private) as file:
        file.write(content)
    os.replace(partial, path)


def hold_open(path: str) -> None:
    """Keep a file readable through `open_held`, even if its client deletes it in a moment."""
    # Windows would refuse the client its deletion.
    if sys.platform != "win32" and os.path.isfile(path) and os.access(path, os.R_OK):
        _held[os.path.normpath(path)] = os.open(path, os.O_RDONLY | _OPEN_FLAGS)


def open_held(path: str, flags: int) -> int:
    """An opener for `open`, which falls back on a file that `hold_open` kept."""
    try:
        return os.open(path, flags | _OPEN_FLAGS)
    except FileNotFoundError:
        if (descriptor := _held.get(os.path.normpath(path))) is None:
            raise
        os.lseek(descriptor, 0, os.SEEK_SET)
        return os.dup(descriptor)


def log(message: str) -> None:
    path = home_path(LOG_NAME)
    line = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {' '.join(message.split())}\n"
    try:
        if os.path.exists(path) and os.path.getsize(path) > LOG_MAX_BYTES:
            os.replace(path, f"{path}.old")
        with open(path, "ab", opener=open_private) as file:
            file.write(line.encode(errors="replace"))
    except OSError:
        return  # A full or read-only disk leaves nowhere to report to.


class FailuresLogged:
    """Sends a block's failure to the log, and carries on after the block."""

    def __enter__(self) -> None:
        return

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if not isinstance(error, Exception):
            return False
        if isinstance(error, (BackscrollError, OSError, ImportError)):
            log(str(error))
        elif trace := error.__traceback__:
            while trace.tb_next:
                trace = trace.tb_next
            # The text of an unexpected error can quote a transcript.
            log(f"{type(error).__name__} in {trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}")
        return True
