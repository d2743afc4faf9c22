"""Reads what is new in a session's sources, redacts it, and puts it in the spool."""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from hooks_installer.capture import reading, tracks
from hooks_installer.capture.parcel import LINE_END_MAX_BYTES, Parcel
from hooks_installer.capture.reading import Run
from hooks_installer.capture.spool import Spool, Track
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.clients import CLIENTS
from hooks_installer.clients.sources import (
    RECORD_MAX_BYTES,
    STORE,
    TRANSCRIPT,
    Json,
    SessionKey,
    Source,
    open_source,
)

HOOKS = "hooks"
# A half-written line in a file this quiet was cut off, and is sent for what it holds.
ABANDONED_AFTER_SECONDS = 600
HELD_EVENTS_MAX = 20
RECENT_EVENTS_MAX = 64
SOURCE_GONE = "The server lacks this part, and the laptop no longer has it."


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def patterns_mark(surroundings: Surroundings) -> int:
    return zlib.crc32(json.dumps(surroundings.settings.patterns).encode())


@contextmanager
def recording(
    spool: Spool, key: SessionKey, surroundings: Surroundings, *, live: bool
) -> Iterator["Recorder"]:
    with spool.session(key).lock("read"):
        yield Recorder(spool, key, surroundings, live=live)


class Recorder:
    """Use it through `recording`. A parcel is on disk before the cursor moves past it."""

    def __init__(
        self, spool: Spool, key: SessionKey, surroundings: Surroundings, *, live: bool
    ) -> None:
        self.session = spool.session(key)
        self.state = self.session.load()
        self.state.key = self._key = key
        self.is_mid_line = False
        self._surroundings = surroundings
        self._client = CLIENTS[key.client]
        self._live = live

    def read(self, source: Source) -> None:
        if self.session.is_stopped:
            return
        if source.stream == STORE:
            self._read_store(source)
        elif not tracks.is_read(self.state, str(source.path)):
            with suppress(FileNotFoundError), open_source(source.path) as file:
                self._read_file(source, file)

    def is_repeat(self, event: object, hook: str, *, is_unique: bool) -> bool:
        """The same event came through another hook, or `is_unique` and came before."""
        mark = f"{zlib.crc32(_json_line(event)):x}"
        earlier = self.state.recent_events.get(mark)
        if earlier is not None and (is_unique or earlier != hook):
            return True
        recent = [*self.state.recent_events.items(), (mark, hook)]
        self.state.recent_events = dict(recent[-RECENT_EVENTS_MAX:])
        return False

    def add_events(
        self, events: Iterable[tuple[str, Json]], at: float, *, is_content: bool = False
    ) -> None:
        """Events alone make no session: they are kept back until something has been said."""
        if self.session.is_stopped:
            return
        lines = [_json_line({"event": n, "at": iso_time(at), "payload": p}) for n, p in events]
        held = self.state.held_events
        if (lines or held) and (is_content or self.state.tracks):
            self.state.held_events = []
            self._append(self._own_track(HOOKS), [line.encode() for line in held] + lines)
        elif lines:
            held += [self._surroundings.redactor.records(line)[0].decode() for line in lines]
            del held[:-HELD_EVENTS_MAX]
            self.save()

    def refill(self, stream: str, generation: str, start: int, stop: int) -> None:
        """Spool again a range that the server lacks, or else the news that it is lost."""
        known = (t for t in self.state.tracks if (t.stream, t.generation) == (stream, generation))
        track = next(known, Track(stream, generation))
        for path in filter(None, dict.fromkeys([track.path, *track.stamps])):
            with suppress(OSError), open_source(Path(path)) as file:
                if stream != STORE and tracks.holds(track, file):
                    for run in _runs(track, file, start, stop, is_final=True):
                        self.session.add(self._parcel(track, run), None)
                        start = run.end
        if start < stop:
            lost = SOURCE_GONE if stop - start > LINE_END_MAX_BYTES else ""
            self.session.add(self._parcel(track, Run(start, [], [stop - start], lost)), None)
        if track.rows:
            track.rows = {}
            self.save()

    def save(self) -> None:
        self.state.folders = self._surroundings.folders
        self.session.save(self.state)

    def _read_file(self, source: Source, file: IO[bytes]) -> None:
        status, path = os.fstat(file.fileno()), str(source.path)
        track = tracks.track_of(self.state, source, file, status)
        if source.stream == TRANSCRIPT:
            self.state.labels.setdefault("modified_at", iso_time(status.st_mtime))
        is_final = time.time() - status.st_mtime > ABANDONED_AFTER_SECONDS
        for run in _runs(track, file, track.cursor, status.st_size, is_final=is_final):
            self._add(track, run)
            track.checksum = reading.checksum(file, run.start, run.end, track.checksum)
            track.tail_checksum = reading.tail_checksum(file, run.end)
            track.cursor, track.torn_at = run.end, run.torn_at
            track.path, track.inode = path, status.st_ino
            tracks.adopt(self.state, track, path)
            if run.end < status.st_size:
                self.save()
        if track.cursor < status.st_size and not reading.is_blank(file, track.cursor):
            self.is_mid_line = True
        elif track.cursor:
            track.stamps[path] = tracks.stamp_of(status)
            if track.cursor <= status.st_size:
                track.path, track.inode = path, status.st_ino
            self.save()

    def _read_store(self, source: Source) -> None:
        track = self._own_track(STORE)
        track.path = str(source.path)
        marks: dict[str, int] = {}
        lines: list[bytes] = []
        size = 0
        for key, value in self._client.store_rows(source):
            line = _json_line({"key": key, "value": value})
            marks[key] = zlib.crc32(line)
            if track.rows.get(key) != marks[key]:
                lines.append(line)
                size += len(line)
            if size >= reading.RUN_TARGET_BYTES:
                self._append(track, lines)
                lines, size = [], 0
        if lines:
            self._append(track, lines)
        if marks and marks != track.rows:
            track.rows = marks
            self.save()

    def _own_track(self, stream: str) -> Track:
        """A stream that we write ourselves, and that no file can give again."""
        known = (track for track in self.state.tracks if track.stream == stream)
        return next(known, None) or Track(stream, os.urandom(6).hex())

    def _append(self, track: Track, lines: list[bytes]) -> None:
        run = Run(track.cursor, lines, [len(line) for line in lines])
        if max(run.lengths) > RECORD_MAX_BYTES:
            run.records, run.lost = [], reading.TOO_LONG
        parcel = self._parcel(track, run)
        # The range is claimed first: were it given out twice, the server would keep only one.
        if not track.cursor:
            self.state.tracks.append(track)
        track.cursor = run.end
        self.state.parcels_made += 1
        self.save()
        self.session.add(parcel, self.state.parcels_made)

    def _add(self, track: Track, run: Run) -> None:
        self.state.parcels_made += 1
        self.session.add(self._parcel(track, run), self.state.parcels_made)

    def _parcel(self, track: Track, run: Run) -> Parcel:
        redactor = self._surroundings.redactor
        records: Iterable[bytes] = run.records
        if track.stream == TRANSCRIPT:
            records = map(self._client.without_drafts, records)
        data, redactions = redactor.records(b"".join(records))
        return Parcel(
            key=self._key,
            stream=track.stream,
            generation=track.generation,
            framing=track.framing,
            start=run.start,
            lengths=run.lengths,
            data=data,
            lost=run.lost,
            live=self._live,
            redactions=redactions,
            labels=self._labels(),
            folders=self._surroundings.folders,
            patterns_mark=patterns_mark(self._surroundings),
        )

    def _labels(self) -> dict[str, str]:
        labels = dict(self._surroundings.place.labels)
        if not self._live:
            labels.pop("branch", None)  # Today's branch says nothing of an old session.
        redactor = self._surroundings.redactor
        self.state.labels |= {name: redactor.text(value)[0] for name, value in labels.items()}
        return dict(self.state.labels)


def _runs(track: Track, file: IO[bytes], start: int, stop: int, *, is_final: bool) -> Iterable[Run]:
    if track.framing == "whole":
        return () if start else reading.read_whole(file, stop)
    torn_at = track.torn_at if start == track.cursor else None
    return reading.read_lines(file, start, stop, is_final=is_final, torn_at=torn_at)


def _json_line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
