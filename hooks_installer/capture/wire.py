"""The body of an upload, as docs/protocol.md describes it."""

import json
from collections.abc import Sequence
from typing import Any

import zstandard

from hooks_installer.capture.parcel import Parcel

PROTOCOL = 1
CONTENT_TYPE = "application/zstd"
SEGMENTS_MAX = 1000


def upload_body(parcels: Sequence[Parcel], device: str) -> bytes:
    """One session's parcels, with neighbours from the same stream joined into one segment."""
    segments: list[dict[str, Any]] = []
    previous = None
    for parcel in parcels:
        if previous is None or not _follows(parcel, previous):
            segments.append(
                {
                    "stream": _printable(parcel.stream),
                    "generation": parcel.generation,
                    "framing": parcel.framing,
                    "start": parcel.start,
                    "size": 0,
                    **({"lost": parcel.lost} if parcel.lost else {}),
                }
            )
        segments[-1]["end"] = parcel.end
        segments[-1]["size"] += len(parcel.data)
        previous = parcel
    header = {
        "protocol": PROTOCOL,
        **parcels[0].key._asdict(),
        "device": device,
        "live": any(parcel.live for parcel in parcels),
        "redactions": sum(parcel.redactions for parcel in parcels),
        "labels": {name: _printable(value) for name, value in parcels[-1].labels.items()},
        "segments": segments,
    }
    pieces = [json.dumps(header).encode() + b"\n", *(parcel.data for parcel in parcels)]
    packer = zstandard.ZstdCompressor().compressobj(size=sum(map(len, pieces)))
    return b"".join([*map(packer.compress, pieces), packer.flush()])


def cursor_in(answer: Any, parcel: Parcel) -> int:
    """How much of a parcel's stream the server holds, by its answer to an upload."""
    for stream in answer["streams"]:
        if (stream["stream"], stream["generation"]) == (
            _printable(parcel.stream),
            parcel.generation,
        ):
            return int(stream["cursor"])
    return 0


def _follows(parcel: Parcel, previous: Parcel) -> bool:
    place = (parcel.stream, parcel.generation, parcel.start)
    is_next = place == (previous.stream, previous.generation, previous.end)
    return is_next and not (parcel.lost or previous.lost)


def _printable(text: str) -> str:
    """A file's name can hold control codes, and bytes that are no text."""
    return "".join("?" if char < " " else char for char in text.encode(errors="replace").decode())
