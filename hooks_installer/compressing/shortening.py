"""Shortens one live result, against the window that earlier hooks left on disk."""

import os

from hooks_installer.compressing import dialects, originals, setting, tally
from hooks_installer.compression import VERSION, Window, compress, may_have_cleared
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.files import read_or_empty, write_private
from hooks_installer.inline.locks import FileLock

# Parallel calls wait for each other this long, and then show their results whole.
LOCK_PATIENCE_SECONDS = 2


def shorten(call: HookCall, mode: str, window_path: str) -> None:
    result = dialects.result_in(call.client, call.payload)
    lock = FileLock(f"{window_path}.lock")
    if result is None or not lock.acquire(LOCK_PATIENCE_SECONDS):
        return
    try:
        window = _load(call, window_path)
        if window is None:
            window = Window()
            call.record("Compression", {"mode": mode})
            call.later(originals.prune)
        shortened = compress(result, window)
        write_private(window_path, _stamp() + window.saved())
    finally:
        lock.release()
    tally.add(mode, len(result.text), len(shortened.text if shortened else result.text))
    if shortened and mode == setting.ON:
        originals.promise(shortened.marker)
        call.later(lambda: originals.keep(shortened.marker, result.text, call.cwd))
        call.record(
            "Compressed", {"mode": mode, "marker": shortened.marker, "original": result.text}
        )
        call.reply.update(
            dialects.reply_with(call.client, call.payload, result.kind, shortened.text)
        )


def _stamp() -> bytes:
    return b"%d\n" % VERSION


def _load(call: HookCall, path: str) -> Window | None:
    saved = read_or_empty(path)
    if not saved.startswith(_stamp()):
        return None
    if may_have_cleared(call.client, call.at - os.path.getmtime(path)):
        return None
    try:
        return Window(saved.removeprefix(_stamp()))
    except (EOFError, ValueError, TypeError):
        return None
