"""Reads the notes that hooks leave of what each session is doing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hooks_installer.account.home import home
from hooks_installer.clients.sources import SessionKey
from hooks_installer.inline import presence


class Line(NamedTuple):
    """One hook's fields, in the order that `presence.announce` writes them."""

    client: str
    source_id: str
    moment: str
    call_id: str
    transcript_path: str
    login_mark: str
    folders: list[str]


_FIXED = len(Line._fields) - 1


@dataclass(frozen=True)
class Note:
    path: Path
    written_at: float
    lines: list[Line]

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.lines[0].client, self.lines[0].source_id)


def note_path(key: SessionKey) -> Path:
    return home() / presence.FOLDER / (presence.file_name(*key[:2]) + presence.SUFFIX)


def read_note(path: Path) -> Note | None:
    with suppress(OSError):
        written_at = path.stat().st_mtime
        *texts, _unfinished = path.read_bytes().decode(errors="replace").split(presence.LINE_END)
        rows = [text.split(presence.FIELD_END) for text in texts]
        lines = [Line._make([*row[:_FIXED], row[_FIXED:]]) for row in rows if len(row) >= _FIXED]
        return Note(path, written_at, lines) if lines else None
    return None


def all_notes() -> Iterator[Note]:
    return filter(None, map(read_note, (home() / presence.FOLDER).glob(f"*{presence.SUFFIX}")))
