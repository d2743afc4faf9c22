"""`backscroll-hook CLIENT EVENT`: what an assistant runs, and waits for.

It reads the event, lets any responders answer, forks a child to capture, and exits 0. Until the
fork, an import can cost as much as starting Python, so only `hooks_installer.inline` is loaded.
"""

import os
import sys

from hooks_installer.inline import presence, twins
from hooks_installer.inline.call import AFTER_TOOL, COMPACT, END, PROMPT, START, HookCall, as_json
from hooks_installer.inline.files import FailuresLogged, hold_open, home_path, log
from hooks_installer.inline.locks import FileLock

_INJECTION = "hooks_installer.injection.responder"
# Modules whose `respond(call)` runs while the assistant waits. Each is imported at its moment.
RESPONDERS: dict[str, tuple[str, ...]] = {
    START: ("hooks_installer.inline.outage", "hooks_installer.compressing.responder", _INJECTION),
    AFTER_TOOL: ("hooks_installer.compressing.responder",),
    COMPACT: ("hooks_installer.compressing.responder", _INJECTION),
    PROMPT: ("hooks_installer.inline.outage", _INJECTION),
    END: ("hooks_installer.summarizing",),
}
# Twice the largest record that the server takes.
PAYLOAD_MAX_BYTES = 256 << 20
# Past this, a child goes on beside the one before it, and only the spool's own locks order them.
TURN_PATIENCE_SECONDS = 20
DETACHED_FLAG = "--detached"


def main() -> None:
    try:
        with FailuresLogged():
            payload = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(PAYLOAD_MAX_BYTES)
            run(sys.argv[1:], payload)
    finally:
        os._exit(0)  # Any other status can block a prompt or a tool.


def run(arguments: list[str], payload: bytes) -> None:
    if not is_enabled():
        return
    if len(arguments) < 2:
        log("backscroll-hook needs a client and an event. Run `backscroll install` again.")
        return
    call = HookCall(arguments[0], arguments[1], payload)
    if not call.source_id:
        log(f"A {call.event} hook of {call.client} sent no JSON object with a session id.")
        return
    if DETACHED_FLAG in arguments:
        call.records = call.payload.pop(DETACHED_FLAG)
        _capture(call, detached=True)
        return
    with FailuresLogged():
        presence.announce(call)
        if twins.is_second(call, payload, of_project=twins.PROJECT_FLAG in arguments):
            call.event = ""  # It only reads the session's files.
    if call.event and not call.is_borrowed:
        with FailuresLogged():
            _answer(call)
    if not call.wants_capture:
        return
    if os.environ.get("BACKSCROLL_UPLOAD", "").lower() == "foreground":
        _capture(call, detached=False)
    elif hasattr(os, "fork"):
        _fork(call)
    else:
        _spawn(call)


def is_enabled() -> bool:
    setting = os.environ.get("BACKSCROLL_ENABLED", "")
    return setting.strip().lower() not in ("false", "0", "no", "off")


def _answer(call: HookCall) -> None:
    for module in RESPONDERS.get(call.moment, ()):
        with FailuresLogged():
            __import__(module, fromlist=["respond"]).respond(call)
    if call.contexts or call.notices:
        from hooks_installer.clients import CLIENTS

        CLIENTS[call.client].phrase_reply(call)
    if call.reply:
        print(as_json(call.reply), flush=True)


def _fork(call: HookCall) -> None:
    for path in call.vanishing_paths():
        hold_open(path)
    detached, signal_detached = os.pipe()
    if os.fork():
        # A client may kill the hook's process group as soon as it exits: see the child leave it.
        os.close(signal_detached)
        os.read(detached, 1)
        return
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard_stream in range(3):
            os.dup2(nowhere, standard_stream)
        os.close(signal_detached)
        # httpx's own command line, which it loads if it can, is half of its import time.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        _capture(call, detached=True)
    finally:
        os._exit(0)


def _spawn(call: HookCall) -> None:
    """Windows cannot fork: start this program again, with no console, and hand it the call."""
    import json
    import subprocess

    _run_deferred(call)
    flags = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
    child = subprocess.Popen(
        [sys.executable, "-Pm", __name__, call.registered_for, call.event, DETACHED_FLAG],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=sum(getattr(subprocess, flag, 0) for flag in flags),
    )
    if child.stdin:
        with child.stdin:
            child.stdin.write(json.dumps(call.payload | {DETACHED_FLAG: call.records}).encode())


def _capture(call: HookCall, *, detached: bool) -> None:
    """Children of one session take turns, and of those that would do the same, only one waits."""
    name = home_path(presence.FOLDER, presence.file_name(call.client, call.source_id))
    next_in_line = FileLock(f"{name}.{call.moment}.lock")
    if detached and call.is_routine and not next_in_line.acquire(0):
        return
    _run_deferred(call)
    turn = FileLock(f"{name}.lock")
    with FailuresLogged():
        try:
            turn.acquire(TURN_PATIENCE_SECONDS if detached else 0)
            next_in_line.release()
            from hooks_installer.capture.live import LiveCapture

            capture = LiveCapture(call, detached=detached)
            capture.spool_session()
        finally:
            turn.release()
        capture.deliver()


def _run_deferred(call: HookCall) -> None:
    for action in call.deferred:
        with FailuresLogged():
            action()


if __name__ == "__main__":
    main()
