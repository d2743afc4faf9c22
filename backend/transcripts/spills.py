"""Joins a result's preview to the side file that holds all of it, in either order."""

from itertools import count

from backend.transcripts.model import Entry
from backend.transcripts.state import Spills, remember

MAX_PREVIEWS = 256
MAX_JOINED = 1000
# A file that waits longer or is larger stays in the session as an entry of its own.
MAX_WAITING_CHARS = 32 * 2**20
MAX_WAITING_TURNS = 3


def file_arrived(spills: Spills, name: str, text: str) -> Entry | None:
    """Returns the completed result, if its preview came first."""
    if result := spills.previews.pop(name, None):
        _join(spills, name, result, text)
    elif name not in spills.joined:
        spills.files[name], spills.turns_waited = text, 0
        while sum(map(len, spills.files.values())) > MAX_WAITING_CHARS:
            del spills.files[next(iter(spills.files))]
    return result


def preview_arrived(spills: Spills, name: str, result: Entry) -> bool:
    """Completes the result, if its file came first."""
    if name not in spills.files:
        # A later result may merely mention the same name.
        if name not in spills.joined and spills.previews.get(name, result).key == result.key:
            remember(spills.previews, name, result, MAX_PREVIEWS)
        return False
    _join(spills, name, result, spills.files.pop(name))
    return True


def occurrence(spills: Spills, marker: str, key: str = "") -> str:
    """One text may be shortened many times. Its nth original goes with its nth result, `key`."""

    def is_taken(name: str) -> bool:
        if not key:
            return name in spills.joined or name in spills.files
        waiting = spills.previews.get(name)
        return spills.joined.get(name, waiting.key if waiting else key) != key

    return next(name for number in count() if not is_taken(name := f"{marker}#{number}"))


def end_turn(spills: Spills) -> None:
    if spills.files:
        spills.turns_waited += 1
        if spills.turns_waited > MAX_WAITING_TURNS:
            spills.files.clear()


def _join(spills: Spills, name: str, result: Entry, text: str) -> None:
    result.seen, result.text = result.text, text
    remember(spills.joined, name, result.key, MAX_JOINED)
