"""Reads the body of an upload, as docs/protocol.md describes it."""

import io
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
import zstandard
from msgspec import Meta, Struct

from backend.accounts.policy import PROTOCOL
from backend.archive.models.sessions import SOURCE_ID_MAX_CHARS
from backend.common import json_width, jsonio
from backend.common.errors import Problem, TooLarge
from backend.transcripts.normalized import CLIENT_PREFIX
from backend.transcripts.parsing import CLIENTS

# Twice the longest line that an assistant has been seen to write.
UPLOAD_MAX_BYTES = 128 * 2**20
HEADER_MAX_BYTES = 2**20
LABELS_MAX_BYTES = 64 * 2**10
SEGMENTS_MAX = 1000
# A worker holds all of an upload's records at once. 8 MiB of real ones are under 7,000.
RECORDS_MAX = 100_000

_PRINTABLE = r"\A[^\x00-\x1f\ud800-\udfff]*\Z"
Name = Annotated[str, Meta(min_length=1, max_length=100, pattern=_PRINTABLE)]
SourceId = Annotated[str, Meta(max_length=SOURCE_ID_MAX_CHARS, pattern=_PRINTABLE)]
Count = Annotated[int, Meta(ge=0, le=2**50)]


class BadUpload(Problem):
    code = "bad_upload"


class UnsupportedProtocol(Problem):
    status, code = 426, "unsupported_protocol"


class SegmentHeader(Struct):
    stream: Annotated[str, Meta(min_length=1, max_length=300, pattern=_PRINTABLE)]
    generation: Name
    start: Count
    end: Count
    size: Count
    framing: Literal["lines", "whole"] = "lines"
    lost: Annotated[str, Meta(max_length=300, pattern=_PRINTABLE)] = ""


class Header(Struct):
    client: Annotated[str, Meta(max_length=40, pattern=_PRINTABLE)]
    source_id: SourceId
    device: Name
    agent_id: SourceId = ""
    live: bool = False
    encrypt: bool = False
    redactions: Annotated[int, Meta(ge=0, le=2**31)] = 0
    labels: dict[str, Any] = {}
    segments: Annotated[list[SegmentHeader], Meta(max_length=SEGMENTS_MAX)] = []


@dataclass(frozen=True)
class Upload:
    header: Header
    contents: list[bytes]  # One for each segment.


def read_upload(body: bytes) -> Upload:
    """Decompresses no more than the header declares, so that a bomb costs nothing."""
    frame = zstandard.ZstdDecompressor(max_window_size=2**27).stream_reader(body)
    reader = io.BufferedReader(frame)
    try:
        header = _read_header(reader.readline(HEADER_MAX_BYTES))
        contents = [reader.read(segment.size) for segment in header.segments]
        surplus = reader.read(1)
    except zstandard.ZstdError as error:
        raise BadUpload(f"The body is not valid zstd: {error}") from None
    if surplus or [len(content) for content in contents] != [s.size for s in header.segments]:
        raise BadUpload("The bytes after the header do not add up to the segments' sizes.")
    _check_density(header, contents)
    return Upload(header, contents)


def count_records(framing: str, content: bytes) -> int:
    if framing == "whole":
        return 1
    return content.count(b"\n") + (bool(content) and not content.endswith(b"\n"))


def _check_density(header: Header, contents: list[bytes]) -> None:
    """One record is always taken, as it cannot be sent in parts; the parser judges it."""
    framings = (segment.framing for segment in header.segments)
    records = sum(map(count_records, framings, contents))
    if records > RECORDS_MAX or (records > 1 and json_width.may_be_too_wide(*contents)):
        raise TooLarge(
            f"Send fewer records at once; the limits are {RECORDS_MAX:,} records, "
            f"{json_width.LIMITS}.",
            code="upload_too_large",
        )


def _read_header(line: bytes) -> Header:
    if len(line) >= HEADER_MAX_BYTES:
        raise TooLarge("The upload's header is longer than 1 MiB.", code="upload_too_large")
    try:
        return check_header(jsonio.loads(line))
    except ValueError as error:
        raise BadUpload(f"The upload's header is not JSON: {error}") from None


def check_header(fields: Any) -> Header:
    try:
        protocol = msgspec.convert(fields, dict[str, Any]).get("protocol")
        if isinstance(protocol, int) and protocol != PROTOCOL:
            raise UnsupportedProtocol(
                f"The client speaks protocol {protocol} and the server {PROTOCOL}. "
                f"Update the {'server' if protocol > PROTOCOL else 'client'}."
            )
        header = msgspec.convert(fields, Header)
        labels_size = len(jsonio.dumps(header.labels))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadUpload(f"The upload's header is wrong: {error}") from None
    if header.client not in CLIENTS and not header.client.startswith(CLIENT_PREFIX):
        raise UnsupportedProtocol(f"This server does not know {header.client}. Update the server.")
    if not header.source_id or labels_size > LABELS_MAX_BYTES:
        raise BadUpload("An upload needs a source_id, and its labels must fit in 64 KiB.")
    if any(segment.end <= segment.start for segment in header.segments):
        raise BadUpload("A segment must end after it starts.")
    if (size := sum(segment.size for segment in header.segments)) > UPLOAD_MAX_BYTES:
        raise TooLarge(
            f"The upload holds {size:,} bytes; the limit is {UPLOAD_MAX_BYTES:,}.",
            code="upload_too_large",
        )
    return header
