"""Finds the sessions in files and folders, telling their formats by content."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hooks_installer.clients import CLIENTS, with_companions
from hooks_installer.clients.cursor_store import SQLITE_MAGIC
from hooks_installer.clients.sources import STORE, Sample, SessionKey, Source, open_source
from hooks_installer.errors import BackscrollError

_SKIPPED_FOLDERS = (".git", "node_modules")
_OPENINGS = (b"{", b"user:", SQLITE_MAGIC)
_REFUSALS = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16; save it as UTF-8",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04", b"\xfd7zXZ"): "it is compressed; unpack it",
    (SQLITE_MAGIC,): "it is a database with no chats of Cursor's editor",
}


class NotATranscript(BackscrollError):
    """Its text is the cause."""


@dataclass
class Found:
    """A session with its sub-agents and side files."""

    key: SessionKey
    sources: list[Source] = field(default_factory=list)
    size: int = 0
    modified_at: float = 0

    @property
    def folders(self) -> tuple[str, ...]:
        own_first = sorted(self.sources, key=lambda source: source.key != self.key)
        return tuple(dict.fromkeys(source.cwd for source in own_first if source.cwd))

    @property
    def remote(self) -> str:
        return next((source.remote for source in self.sources if source.remote), "")


@dataclass
class Scan:
    sessions: list[Found]
    """Newest first."""
    skipped: dict[Path, str]
    """Each file that is no part of a session, with the cause."""


def scan(paths: Sequence[Path] = ()) -> Scan:
    """With no paths, looks in the assistants' own folders."""
    own = (path for client in CLIENTS.values() for path in client.history())
    skipped: dict[Path, str] = {}
    sources: list[Source] = []
    for path in dict.fromkeys(_files_under(paths, skipped) if paths else own):
        try:
            sources += _recognize(path)
        except (NotATranscript, OSError, ValueError) as error:
            skipped[path] = getattr(error, "strerror", None) or str(error)
    # Of two files of one session, the newer is sent last.
    sources.sort(key=lambda source: _status(source.path).st_mtime)
    sessions: dict[SessionKey, Found] = {}
    for source in _under_their_roots(with_companions(sources)):
        skipped.pop(source.path, None)
        found = sessions.setdefault(source.key.root, Found(source.key.root))
        status = _status(source.path)
        found.sources.append(source)
        found.size += 0 if source.stream == STORE else status.st_size
        found.modified_at = max(found.modified_at, status.st_mtime)
    return Scan(sorted(sessions.values(), key=lambda found: -found.modified_at), skipped)


def _files_under(paths: Iterable[Path], skipped: dict[Path, str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        skipped[Path(error.filename)] = str(error.strerror)

    for given in paths:
        path = Path(os.path.abspath(given.expanduser()))
        if not path.exists():
            raise BackscrollError(f"{given} does not exist.")
        if not path.is_dir():
            yield path
            continue
        for folder, inside, names in os.walk(path, onerror=note):
            inside[:] = sorted(name for name in inside if name not in _SKIPPED_FOLDERS)
            yield from (Path(folder, name) for name in sorted(names))


def _recognize(path: Path) -> list[Source]:
    with open_source(path) as file:
        sample = Sample(path, file)
        if not sample.head.strip() and sample.size <= len(sample.head) + 3:
            raise NotATranscript("it is empty")
        if (
            sample.head.lstrip().startswith(_OPENINGS)
            or b"\n{" in sample.head
            or ".json" in path.name
        ):
            for client in CLIENTS.values():
                if sources := client.recognize(sample):
                    if all(source.is_empty for source in sources):
                        raise NotATranscript(f"nothing was said in this {client.title} session")
                    return sources
        raise NotATranscript(_why_unknown(sample))


def _why_unknown(sample: Sample) -> str:
    for openings, cause in _REFUSALS.items():
        if sample.head.startswith(openings):
            return cause
    if b"}\r{" in sample.head:
        return "its lines end in carriage returns alone; save it with line feeds"
    if sample.head.lstrip().startswith(b"["):
        return "it is a list; a transcript is one JSON object, or one on each line"
    if ".json" in sample.path.name and not sample.first:
        return "it is not valid JSON, as a whole or line by line"
    return "it is not a transcript of an assistant that we know"


def _under_their_roots(sources: list[Source]) -> Iterator[Source]:
    """Older files of a sub-agent's own sub-agent name their parent, but not the root."""
    parents = {(s.key.client, s.key.agent_id): s.key.source_id for s in sources if s.key.agent_id}
    for source in sources:
        root, seen = source.key.source_id, set()
        while source.key.agent_id and (source.key.client, root) in parents and root not in seen:
            seen.add(root)
            root = parents[source.key.client, root]
        yield replace(source, key=source.key._replace(source_id=root))


def _status(path: Path) -> os.stat_result:
    with suppress(OSError):
        return path.stat()
    return os.stat_result((0,) * 10)
