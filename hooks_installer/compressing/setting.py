"""Whether this machine compresses: the organization's policy, else the person's own choice."""

from hooks_installer.inline.call import parse_json
from hooks_installer.inline.files import POLICY_NAME, home_path, read_or_empty, write_private

ON, SHADOW, OFF = "on", "shadow", "off"
MODES = (ON, SHADOW, OFF)
FOLDER = "compression"


def mode() -> str:
    return policy() or choice()


def policy() -> str:
    wanted = parse_json(read_or_empty(home_path(POLICY_NAME))).get("compression")
    return wanted if wanted in MODES else ""


def choice() -> str:
    chosen = read_or_empty(home_path(FOLDER, "mode")).decode(errors="replace").strip()
    return chosen if chosen in MODES else OFF


def choose(chosen: str) -> None:
    write_private(home_path(FOLDER, "mode"), chosen.encode())
