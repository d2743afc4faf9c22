"""Starts `backscroll summarizer` when a session ends, for those who opted in."""

import os
import sys

from hooks_installer.inline.call import HookCall
from hooks_installer.inline.files import home_path, open_private

_OPT_IN = "summarizer.on"
_COMMAND = (sys.executable, "-Pm", "mcp_client", "summarizer", "--until-ended")


def is_enabled() -> bool:
    return os.path.exists(home_path(_OPT_IN))


def choose(enabled: bool) -> None:
    if enabled:
        open(home_path(_OPT_IN), "wb", opener=open_private).close()
    elif is_enabled():
        os.unlink(home_path(_OPT_IN))


def respond(call: HookCall) -> None:
    if is_enabled() and not call.agent_id:
        call.later(lambda: _start(call))


def _start(call: HookCall) -> None:
    import subprocess
    from pathlib import Path

    from hooks_installer.capture import login_for_capture

    if login_for_capture(Path(call.cwd)) is None:
        return
    subprocess.Popen(
        [*_COMMAND, f"--session={call.source_id}"],
        cwd=call.cwd if os.path.isdir(call.cwd) else None,  # It chooses the login.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
