"""A note of what each session is doing, written before the hook returns.

It tells the MCP server who is calling, and lets a later hook finish the work of a killed one.
A note holds ids and paths, never content.
"""

import os
from binascii import crc32

from hooks_installer.inline.call import END, PROMPT, START, TURN_END, HookCall
from hooks_installer.inline.files import home_path, open_private

FOLDER = "live"
SUFFIX = ".note"
LOGINS_NAME = "logins.json"
FIELD_END = "\0"
LINE_END = "\x1e"
_NAME_MAX_CHARS = 100


def file_name(client: str, source_id: str) -> str:
    name = f"{client}-{source_id}"[:_NAME_MAX_CHARS]
    return "".join(char if char.isascii() and char.isalnum() else "-" for char in name)


def announce(call: HookCall) -> None:
    """Add a line to the session's note, which each turn starts afresh."""
    fields = (
        call.client,
        call.source_id,
        call.moment,
        call.text("tool_use_id"),
        call.transcript_path,
        login_mark(),
        *call.folders,
    )
    line = FIELD_END.join(fields) + LINE_END
    mode = "wb" if call.moment in (START, PROMPT, TURN_END, END) else "ab"
    path = home_path(FOLDER, file_name(call.client, call.source_id) + SUFFIX)
    with open(path, mode, opener=open_private) as file:
        file.write(line.encode(errors="replace"))


def login_mark() -> str:
    """Changes whenever the logins in force may have changed."""
    logins = home_path(LOGINS_NAME)
    saved_at = os.stat(logins).st_mtime_ns if os.path.exists(logins) else 0
    return f"{crc32(os.fsencode(os.environ.get('BACKSCROLL_API_KEY', ''))):x}-{saved_at}"
