"""What the hook has saved on this machine lately or, in shadow mode, would have saved."""

import os
import time

from hooks_installer.compressing import setting
from hooks_installer.inline.files import home_path, open_private, read_or_empty

FOLDER = "tallies"


def add(mode: str, chars_before: int, chars_after: int) -> None:
    if chars_before:
        path = home_path(setting.FOLDER, FOLDER, f"{mode}-{time.strftime('%Y-%m-%d')}")
        with open(path, "ab", opener=open_private) as file:
            file.write(b"%d %d\n" % (chars_before, chars_after))


def totals(mode: str) -> dict[str, int]:
    """In characters: a hook has no time to load a tokenizer."""
    folder = home_path(setting.FOLDER, FOLDER)
    names = (
        [name for name in os.listdir(folder) if name.startswith(mode)]
        if os.path.isdir(folder)
        else []
    )
    lines = [
        line for name in names for line in read_or_empty(os.path.join(folder, name)).splitlines()
    ]
    sizes = [
        (int(before), int(after))
        for before, _, after in (line.partition(b" ") for line in lines)
        if before.isdigit() and after.isdigit()
    ]
    return {
        "results": len(sizes),
        "shortened": sum(after < before for before, after in sizes),
        "chars": sum(before for before, _ in sizes),
        "chars_removed": sum(before - after for before, after in sizes),
    }
