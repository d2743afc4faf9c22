"""Whether this machine compresses: the organization's policy, else the person's own choice."""

import os

from hooks_installer.inline.call import parse_json
from hooks_installer.inline.files import home_path, open_private

ON, SHADOW, OFF = "on", "shadow", "off"
MODES = (ON, SHADOW, OFF)
FOLDER = "compression"


def mode() -> str:
    return policy() or choice()


def policy() -> str:
    wanted = parse_json(read(home_path("policy.json"))).get("compression")
    return wanted if wanted in MODES else ""


def choice() -> str:
    chosen = read(home_path(FOLDER, "mode")).decode(errors="replace").strip()
    return chosen if chosen in MODES else OFF


def choose(chosen: str) -> None:
    write(home_path(FOLDER, "mode"), chosen.encode())


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def write(path: str, content: bytes) -> None:
    """Atomic and owner-only, without the imports of `account.home`."""
    partial = f"{path}.{os.getpid()}.partial"
    with open(partial, "wb", opener=open_private) as file:
        file.write(content)
    os.replace(partial, path)
