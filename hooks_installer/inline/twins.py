"""Hooks installed for both the user and a project get every event twice. The first one answers."""

from binascii import crc32

from hooks_installer.inline import presence
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.files import home_path, open_private

# Ends the commands in a project's files.
PROJECT_FLAG = "--project"


def is_second(call: HookCall, payload: bytes, *, of_project: bool) -> bool:
    """The two may run at once, so the order of their appends to one file decides."""
    mark = crc32(payload, crc32(f"{call.registered_for} {call.event}".encode(errors="replace")))
    own, other = (b"%08x %d\n" % (mark, scope) for scope in (of_project, not of_project))
    path = home_path(presence.FOLDER, f"{presence.file_name(call.client, call.source_id)}.heard")
    with open(path, "a+b", buffering=0, opener=open_private) as file:
        file.write(own)
        start = file.tell() - len(own)
        file.seek(0)
        earlier = file.read(start)
    # An event can truly come again with the same payload.
    return earlier.count(other) > earlier.count(own)
