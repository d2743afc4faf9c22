"""Whether a file continues what was read before, or has been rewritten."""

import os
from contextlib import suppress
from pathlib import Path
from typing import IO

from hooks_installer.capture.reading import checksum, tail_checksum
from hooks_installer.capture.spool import SessionState, Track
from hooks_installer.clients.sources import Source, open_source

# Files of one session differ within their first line, which no later turn changes.
_NAME_MAX_BYTES = 1024


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"


def is_read(state: SessionState, path: str) -> bool:
    """The file has not changed since it was read to its end."""
    try:
        stamp = stamp_of(os.stat(path))
    except OSError:
        return False
    return any(track.stamps.get(path) == stamp for track in state.tracks)


def first_unread(state: SessionState, path: str, file: IO[bytes]) -> int:
    status = os.fstat(file.fileno())
    own = (track for track in state.tracks if track.path == path)
    return next((track.cursor for track in own if _continues(track, path, file, status)), 0)


def track_of(state: SessionState, source: Source, file: IO[bytes], status: os.stat_result) -> Track:
    """The track that a file continues, be it moved or copied; else a new generation."""
    path = str(source.path)
    candidates = [
        t for t in state.tracks if (t.stream, t.framing) == (source.stream, source.framing)
    ]
    for track in sorted(candidates, key=lambda track: track.path != path):
        if _continues(track, path, file, status) or _is_older_copy(track, path, file, status):
            return track
    # Named by content, so that a second spool of the same member agrees with the first.
    file.seek(0)
    is_lines = source.framing == "lines"
    opening = len(file.readline(_NAME_MAX_BYTES).rstrip()) if is_lines else status.st_size
    count = state.generations.get(source.stream, 0)
    name = f"{checksum(file, 0, opening):08x}-{count}{state.lineage}"
    return Track(source.stream, name, source.framing)


def adopt(state: SessionState, track: Track, path: str) -> None:
    """Make a track the one that follows a file, and forget any that the file has left behind."""
    if all(track is not other for other in state.tracks):
        state.generations[track.stream] = state.generations.get(track.stream, 0) + 1
        state.tracks.append(track)
    for other in state.tracks:
        if other is not track and other.stream == track.stream:
            other.stamps.pop(path, None)
    state.tracks = [t for t in state.tracks if t is track or t.path != path or t.stamps]


def holds(track: Track, file: IO[bytes]) -> bool:
    """The file starts with the very bytes that the track has read."""
    return (
        tail_checksum(file, track.cursor) == track.tail_checksum
        and checksum(file, 0, track.cursor) == track.checksum
    )


def _continues(track: Track, path: str, file: IO[bytes], status: os.stat_result) -> bool:
    grown_by = status.st_size - track.cursor
    if grown_by < 0 or (grown_by and track.framing == "whole"):
        return False
    if grown_by and (path, status.st_ino) == (track.path, track.inode):
        # The usual turn, which must not cost a reading of all before it.
        return tail_checksum(file, track.cursor) == track.tail_checksum
    return holds(track, file)


def _is_older_copy(track: Track, path: str, file: IO[bytes], status: os.stat_result) -> bool:
    size = status.st_size
    if path != track.path and size < track.cursor and track.framing == "lines":
        with suppress(OSError), open_source(Path(track.path)) as newer:
            return holds(track, newer) and checksum(newer, 0, size) == checksum(file, 0, size)
    return False
