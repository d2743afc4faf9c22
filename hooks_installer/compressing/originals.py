"""The whole of each shortened result, redacted and owner-only, so that it restores offline."""

import os
import time

from hooks_installer.compressing import setting
from hooks_installer.compression import is_marker
from hooks_installer.inline.files import home_path, read_or_empty, write_private

# After this a marker restores from the server.
KEPT_DAYS = 14
# How long a reader waits for the hook's child, which redacts an original before it saves it.
PROMISE_SECONDS = 20
POLL_SECONDS = 0.05


def promise(marker: str) -> None:
    """An empty file: the original is on its way."""
    if not os.path.exists(_path(marker)):
        write_private(_path(marker), b"")


def keep(marker: str, text: str, cwd: str) -> None:
    from hooks_installer.capture import redactor_for

    redacted, _ = redactor_for(cwd).text(text)
    write_private(_path(marker), redacted.encode(errors="surrogatepass"))


def restore(marker: str) -> str | None:
    if not is_marker(marker) or not os.path.exists(path := _path(marker)):
        return None
    deadline = min(os.path.getmtime(path), time.time()) + PROMISE_SECONDS
    while not (content := read_or_empty(path)) and time.time() < deadline:
        time.sleep(POLL_SECONDS)
    return content.decode(errors="surrogatepass") or None


def discard_all() -> None:
    import shutil

    shutil.rmtree(_path(""), ignore_errors=True)


def prune() -> None:
    """Removes old originals, windows and tallies."""
    top, oldest = home_path(setting.FOLDER), time.time() - KEPT_DAYS * 86400
    for folder, _, names in os.walk(top, topdown=False):
        if folder == top:
            continue
        is_old = os.path.getmtime(folder) < oldest
        for path in (os.path.join(folder, name) for name in names):
            if os.path.getmtime(path) < oldest:
                os.unlink(path)
        if is_old and not os.listdir(folder):
            os.rmdir(folder)


def _path(marker: str) -> str:
    return home_path(setting.FOLDER, "originals", marker)
