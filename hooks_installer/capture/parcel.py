"""A parcel: redacted records from one range of one stream, waiting on disk to be uploaded."""

import json
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Self

import msgspec
import zstandard
from msgspec.structs import replace

from hooks_installer.account.home import write_atomically
from hooks_installer.clients.sources import Framing, SessionKey
from hooks_installer.errors import BackscrollError

FORMAT = 1
LINE_END_MAX_BYTES = len(b"\r\n")
# A parcel is usually read back within a second, so speed matters more than size.
COMPRESSION_LEVEL = 1


class DamagedParcel(BackscrollError):
    """A parcel's file cannot be read."""


class Parcel(msgspec.Struct):
    """It holds all that its upload needs, so that it outlives its source and the spool's state."""

    key: SessionKey
    stream: str
    generation: str
    framing: Framing
    start: int
    lengths: list[int]
    """The bytes that each record took in the source."""
    data: bytes = b""
    lost: str = ""
    live: bool = False
    redactions: int = 0
    labels: dict[str, str] = {}
    folders: list[str] = []
    patterns_mark: int = 0
    """A checksum of the patterns that it was redacted with."""
    format: int = FORMAT

    @property
    def end(self) -> int:
        return self.start + sum(self.lengths)

    def after(self, cursor: int) -> Self:
        """What is left once the server holds the source up to a cursor inside this parcel."""
        bounds = list(accumulate(self.lengths, initial=self.start))
        held = bisect_right(bounds, cursor) - 1
        if bounds[held] < cursor >= bounds[held + 1] - LINE_END_MAX_BYTES:
            held += 1  # The server took that record before its line end was written.
        ends = bounds[held + 1 :] or bounds[-1:]
        lengths = [ends[0] - cursor, *self.lengths[held + 1 :]]
        data = self.data.split(b"\n", held)[-1]
        return replace(self, start=cursor, lengths=lengths, data=data, redactions=0)

    def first_records(self, max_bytes: int) -> Self:
        """As many whole records as fit, and at least one."""
        if len(self.data) <= max_bytes or len(self.lengths) == 1:
            return self
        size = self.data.rfind(b"\n", 0, max_bytes) + 1 or self.data.find(b"\n") + 1
        count = self.data.count(b"\n", 0, size)
        return replace(self, lengths=self.lengths[:count], data=self.data[:size])

    def write(self, path: Path) -> None:
        header = json.dumps(msgspec.to_builtins(replace(self, data=b""))).encode()
        packer = zstandard.ZstdCompressor(COMPRESSION_LEVEL, write_checksum=True)
        write_atomically(path, header + b"\n" + packer.compress(self.data), durable=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                parcel = msgspec.convert(json.loads(file.readline()), cls)
                parcel.data = zstandard.decompress(file.read())
        except (ValueError, msgspec.ValidationError, zstandard.ZstdError) as error:
            raise DamagedParcel(f"{path} is damaged: {error}") from error
        if parcel.format > FORMAT:
            raise BackscrollError(f"A newer version wrote {path}. Update the client.")
        return parcel
