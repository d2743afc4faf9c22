"""The hook's part in compression. If anything here fails, the model gets the whole result."""

import os

from hooks_installer.compressing import setting
from hooks_installer.inline.call import AFTER_TOOL, HookCall
from hooks_installer.inline.files import home_path
from hooks_installer.inline.presence import file_name

WINDOWS = "windows"
WINDOW_SUFFIX = ".window"


def respond(call: HookCall) -> None:
    folder = home_path(setting.FOLDER, WINDOWS, file_name(call.client, call.source_id))
    if call.moment != AFTER_TOOL:
        # Even while compression is off: it may be turned on again in this session.
        if call.text("source") != "resume" and os.path.isdir(folder):
            _start_afresh(folder)
    elif (mode := setting.mode()) != setting.OFF and call.event.lower() == "posttooluse":
        from hooks_installer.compressing.shortening import shorten

        agent = call.agent_id or call.text("sessionId")
        shorten(call, mode, os.path.join(folder, file_name(mode, agent) + WINDOW_SUFFIX))


def _start_afresh(folder: str) -> None:
    """Every agent's window, as a client may not say whose context it is compacting."""
    for name in os.listdir(folder):
        if name.endswith(WINDOW_SUFFIX):
            os.unlink(os.path.join(folder, name))
