"""Tells the person, once a day, that uploads have been failing for a day."""

import os
import time

from hooks_installer.inline.call import START, HookCall
from hooks_installer.inline.files import home_path, open_private

# Holds a file for each spool whose uploads fail, dated by the first failure.
FOLDER = "failing"
DAY_SECONDS = 24 * 3600


def respond(call: HookCall) -> None:
    folder, told = home_path(FOLDER), home_path("outage-told")
    if not os.path.isdir(folder) or (call.client == "cursor" and call.moment != START):
        return  # Cursor shows nothing that comes with a prompt.
    since = min((entry.stat().st_mtime for entry in os.scandir(folder)), default=call.at)
    told_at = os.path.getmtime(told) if os.path.exists(told) else 0
    if call.at - max(since, told_at) < DAY_SECONDS:
        return
    with open(told, "wb", opener=open_private) as file:
        file.write(b"\n")
    call.notices.append(
        f"Backscroll has not been able to upload since {time.ctime(since)}. Your sessions are "
        "waiting on this machine. Run `backscroll doctor` to see why."
    )
