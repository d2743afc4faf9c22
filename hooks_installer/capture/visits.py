"""The folders that a session moved to while no hook was there to see it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from hooks_installer.capture import tracks
from hooks_installer.capture.spool import Spool
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.clients import CLIENTS
from hooks_installer.clients.sources import (
    RECORD_MAX_BYTES,
    TRANSCRIPT,
    Source,
    json_object,
    open_source,
)

_FOLDER = re.compile(rb'"cwd": ?"[^"]*"')


def with_visits(around: Surroundings, spool: Spool, sources: Iterable[Source]) -> Surroundings:
    """Adds the folders that the unread part of each transcript names."""
    if around.is_excluded:
        return around
    named = dict.fromkeys(folder for source in sources for folder in _visits(spool, source))
    new = [folder for folder in named if folder and folder not in around.folders]
    return Surroundings([*around.folders, *new], spool.redaction_patterns) if new else around


def _visits(spool: Spool, source: Source) -> Iterator[str]:
    if (source.stream, source.framing) != (TRANSCRIPT, "lines"):
        return
    state, path = spool.session(source.key).load(), str(source.path)
    if tracks.is_read(state, path):
        return
    seen: set[bytes] = set()
    with suppress(OSError), open_source(source.path) as file:
        file.seek(tracks.first_unread(state, path, file))
        for line in iter(partial(file.readline, RECORD_MAX_BYTES), b""):
            # Only a line that names a new folder is worth decoding.
            if seen.issuperset(mentions := set(_FOLDER.findall(line))):
                continue
            if folder := CLIENTS[source.key.client].folder_of(json_object(line) or {}):
                yield folder
                seen.update(mentions if len(mentions) == 1 else ())
