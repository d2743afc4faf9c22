"""The files of a session, and a look inside one to tell whose it is."""

import hashlib
import json
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import fstat
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from hooks_installer.inline.files import open_held

# The server takes 128 MiB at once, and redaction can lengthen a record.
RECORD_MAX_BYTES = 120 << 20
# Clients write their ids within the first few records, after any titles and snapshots.
SAMPLE_MAX_RECORDS = 200
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
TRANSCRIPT = "transcript"
STORE = "store"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

Framing = Literal["lines", "whole"]
Json = dict[str, Any]


class SessionKey(NamedTuple):
    client: str
    source_id: str
    agent_id: str = ""

    @property
    def root(self) -> "SessionKey":
        return self._replace(agent_id="")


@dataclass(frozen=True)
class Source:
    """A file, or for the `store` stream a database, that feeds one stream of a session."""

    key: SessionKey
    path: Path
    stream: str = TRANSCRIPT
    framing: Framing = "lines"
    cwd: str = ""
    remote: str = ""
    is_empty: bool = False
    """The client wrote it, but nothing was said."""


def side_file(key: SessionKey, path: Path) -> Source:
    return Source(key, path, f"side/{path.name}", "whole")


def side_files(key: SessionKey, folder: Path) -> list[Source]:
    paths = sorted(folder.glob("*"))
    return [side_file(key, path) for path in paths if path.is_file() and not path.is_symlink()]


def open_source(path: Path) -> IO[bytes]:
    file = open(path, "rb", buffering=1 << 16, opener=open_held)  # noqa: SIM115
    if not stat.S_ISREG(fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(f"{path} is not a regular file")
    return file


def json_object(data: bytes | str | None) -> Json | None:
    text = data.decode(errors="replace") if isinstance(data, bytes) else data or ""
    try:
        value = json.loads(text.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def json_file(path: Path) -> Json:
    """Another program's small file: empty if it cannot be read."""
    try:
        return json_object(path.read_bytes()) or {}
    except OSError:
        return {}


def dig(value: Any, *path: str | int) -> Any:
    """What lies at a path in JSON of any shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


class Sample:
    """The first records of an open file, read only as far as anyone asks."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        self.size = fstat(file.fileno()).st_size
        self.head = file.read(4096).removeprefix(BYTE_ORDER_MARK)
        self.is_exhausted = False
        self._file = file
        self._records: list[Json] = []
        self._position = self._lines_read = 0

    def records(self) -> Iterator[Json]:
        """JSON objects, one a line. A document spread over many lines has none."""
        index = 0
        while self.document is None and (index < len(self._records) or self._read_record()):
            yield self._records[index]
            index += 1

    def first_text(self, *path: str | int) -> str:
        return next(filter(None, (text_at(record, *path) for record in self.records())), "")

    @cached_property
    def first(self) -> Json:
        """The document, or else the first record."""
        return self.document or next(self.records(), {})

    @cached_property
    def document(self) -> Json | None:
        """The one object that a file spreads over many lines."""
        if not self.head.lstrip().startswith(b"{") or self.size > RECORD_MAX_BYTES:
            return None
        self._file.seek(0)
        lines = iter(lambda: self._file.readline(RECORD_MAX_BYTES), b"")
        opening = next(line for line in lines if line.removeprefix(BYTE_ORDER_MARK).strip())
        if opening.rstrip().endswith(b"}"):
            return None
        self._file.seek(0)
        return json_object(self._file.read(RECORD_MAX_BYTES))

    def ends_with_mention_of(self, text: str) -> bool:
        self._file.seek(max(0, self.size - (1 << 20)))
        return text.encode(errors="replace") in self._file.read()

    def fallback_id(self, seed: object = None) -> str:
        """For a file that names no session: its name if unique, else its name and first record."""
        if found := UUID.search(self.path.stem):
            return found[0]
        digest = hashlib.sha256(json.dumps(seed or self.first, sort_keys=True).encode())
        return f"{self.path.stem[:80]}-{digest.hexdigest()[:8]}"

    def _read_record(self) -> bool:
        self._file.seek(self._position)
        while self._lines_read < SAMPLE_MAX_RECORDS:
            line = self._file.readline(RECORD_MAX_BYTES)
            if not line:
                self.is_exhausted = True
                break
            self._position += len(line)
            self._lines_read += 1
            if (record := json_object(line)) is not None:
                self._records.append(record)
                return True
        return False
