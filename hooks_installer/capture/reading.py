"""Cuts a file that is still being written into runs of whole records, in bounded memory."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from hooks_installer.clients.sources import BYTE_ORDER_MARK, RECORD_MAX_BYTES, json_object

RUN_TARGET_BYTES = 8 << 20
BLOCK_BYTES = 1 << 20
# Enough to notice a rewrite without reading the whole file at every turn.
TAIL_BYTES = 16 << 10
TOO_LONG = f"A record is longer than the limit of {RECORD_MAX_BYTES >> 20} MiB."


@dataclass
class Run:
    start: int
    records: list[bytes] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    """The bytes that each record took in the source."""
    lost: str = ""
    torn_at: int | None = None

    @property
    def end(self) -> int:
        return self.start + sum(self.lengths)


def read_whole(file: IO[bytes], size: int) -> Iterator[Run]:
    file.seek(0)
    if size > RECORD_MAX_BYTES:
        yield Run(0, [], [size], lost=TOO_LONG)
    elif data := file.read(size):
        yield Run(0, [data], [len(data)])


def read_lines(
    file: IO[bytes], start: int, stop: int, *, is_final: bool, torn_at: int | None = None
) -> Iterator[Run]:
    """A last line with no line feed is taken if it is whole JSON, or if the file `is_final`.

    One that was taken unfinished, at `torn_at`, is taken again once it has been completed.
    """
    run, position, size = Run(start), start, 0
    skipped = _line_end_at(file, start, stop)
    prefix = b""
    if torn_at is not None and not skipped:
        file.seek(torn_at)
        prefix = file.read(start - torn_at)
    while position + skipped < stop:
        line, length, is_closed = _read_line(file, position + skipped, stop)
        if line is not None:
            line = prefix + (line if position else line.removeprefix(BYTE_ORDER_MARK))
        if not is_closed:
            is_whole = line is not None and line.rstrip().endswith(b"}") and _is_json(line)
            if not (is_whole or is_final) or (line is not None and not line.strip()):
                break
            if line is not None:
                run.torn_at = None if is_whole else position + skipped - len(prefix)
                line += b"\n"
        length, skipped, prefix = length + skipped, 0, b""
        if line is None:
            yield from [run] if run.records else []
            yield Run(position, [], [length], lost=TOO_LONG)
            run, size = Run(position + length), 0
        else:
            if run.records and size + len(line) > RUN_TARGET_BYTES:
                torn, run.torn_at = run.torn_at, None
                yield run
                run, size = Run(position, torn_at=torn), 0
            run.records.append(line)
            run.lengths.append(length)
            size += len(line)
        position += length
    if run.records:
        yield run


def checksum(file: IO[bytes], start: int, stop: int, so_far: int = 0) -> int:
    file.seek(start)
    while start < stop and (block := file.read(min(BLOCK_BYTES, stop - start))):
        so_far, start = zlib.crc32(block, so_far), start + len(block)
    return so_far


def tail_checksum(file: IO[bytes], stop: int) -> int:
    return checksum(file, max(0, stop - TAIL_BYTES), stop)


def is_blank(file: IO[bytes], start: int) -> bool:
    """Nothing but white space follows."""
    file.seek(start)
    return not file.read(TAIL_BYTES).strip()


def _is_json(line: bytes) -> bool:
    return json_object(line) is not None


def _line_end_at(file: IO[bytes], start: int, stop: int) -> int:
    """The length of a line end that arrived after its record had been taken."""
    if not start:
        return 0
    file.seek(start - 1)
    around = file.read(min(3, stop - start + 1))
    if around.startswith(b"\n"):
        return 0
    return next((len(end) for end in (b"\n", b"\r\n") if around[1:].startswith(end)), 0)


def _read_line(file: IO[bytes], start: int, stop: int) -> tuple[bytes | None, int, bool]:
    """The line (None if it is too long), its length, and whether a line feed closes it."""
    file.seek(start)
    line = file.readline(min(RECORD_MAX_BYTES, stop - start))
    length = len(line)
    if line.endswith(b"\n") or length < RECORD_MAX_BYTES:
        return line, length, line.endswith(b"\n")
    while line and not line.endswith(b"\n"):
        line = file.readline(min(BLOCK_BYTES, stop - start - length))
        length += len(line)
    return None, length, bool(line)
