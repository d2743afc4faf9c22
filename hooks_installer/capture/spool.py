"""What this machine has read of each session, and what the server has yet to acknowledge.

Each spool belongs to one member of one organization, whichever of their keys is in use:

    spool/NAME/account.json            whose it is
    spool/NAME/sessions/SESSION.json   how far each stream has been read
    spool/NAME/waiting/SESSION.*       parcels, in the order to send them
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from hooks_installer.account.home import home, read_cache, write_atomically, write_json
from hooks_installer.account.login import Login
from hooks_installer.capture.parcel import Parcel
from hooks_installer.clients.sources import Framing, SessionKey
from hooks_installer.inline import outage
from hooks_installer.inline.locks import FileLock


class Account(msgspec.Struct):
    url: str = ""
    keys: list[str] = []
    """Fingerprints of the keys that may send this spool."""
    member_id: str = ""
    """Empty until the server has said whose the first key is."""
    refused: bool = False
    created_at: float = 0
    policy: dict[str, Any] = {}
    restored_at: str | None = None
    must_compare_cursors: bool = False
    not_before: float = 0
    """When the server asked to be tried again."""


class Track(msgspec.Struct):
    """How much of one generation of a stream has been spooled."""

    stream: str
    generation: str
    framing: Framing = "lines"
    cursor: int = 0
    checksum: int = 0
    """Of the source up to the cursor."""
    tail_checksum: int = 0
    torn_at: int | None = None
    """Where the last record starts, if it was taken unfinished."""
    path: str = ""
    inode: int = 0
    stamps: dict[str, str] = {}
    """The size and time at which each copy of the source was read to its end."""
    rows: dict[str, int] = {}
    """For a store, a checksum of each row that has been sent."""


class SessionState(msgspec.Struct):
    key: SessionKey | None = None
    folders: list[str] = []
    labels: dict[str, str] = {}
    tracks: list[Track] = []
    generations: dict[str, int] = {}
    """How many each stream has had."""
    lineage: str = ""
    """Keeps generations apart from those of a state that was lost."""
    parcels_made: int = 0
    held_events: list[str] = []
    """Redacted, and kept back until the session has some content."""
    recent_events: dict[str, str] = {}
    """Checksums of the last few events, and which hook brought each."""


@dataclass(frozen=True)
class Spool:
    folder: Path

    @property
    def account(self) -> Account:
        return msgspec.convert(read_cache(self.folder / "account.json"), Account)

    @contextmanager
    def changing_account(self) -> Iterator[Account]:
        with FileLock(self.folder / "account.lock"):
            account = self.account
            yield account
            if account != self.account:
                write_json(self.folder / "account.json", msgspec.to_builtins(account), durable=True)

    @property
    def redaction_patterns(self) -> tuple[str, ...]:
        """The organization's, so that what they match need not leave the laptop either."""
        return tuple(self.account.policy.get("redaction_patterns", ()))

    @property
    def needs_server(self) -> bool:
        account = self.account
        return not account.member_id or account.must_compare_cursors or bool(self.waiting())

    def compare_cursors_soon(self) -> None:
        with self.changing_account() as account:
            account.must_compare_cursors = True

    @property
    def outage_file(self) -> Path:
        return home() / outage.FOLDER / self.folder.name

    @property
    def last_upload_file(self) -> Path:
        return self.folder / "last-upload"

    def session(self, key: SessionKey) -> "SpooledSession":
        return SpooledSession(self, f"{_family(key)}-{_digest(key.agent_id)}")

    def sessions(self, root: SessionKey | None = None) -> list["SpooledSession"]:
        """All that have been read from, or one of them with its sub-agents."""
        paths = self.folder.glob(f"sessions/{_family(root)}*.json")
        return [SpooledSession(self, path.stem) for path in paths]

    def waiting(self, root: SessionKey | None = None) -> list["SpooledSession"]:
        paths = self.folder.glob(f"waiting/{_family(root)}*.parcel")
        names = {path.name.partition(".")[0] for path in paths}
        return [SpooledSession(self, name) for name in sorted(names)]


@dataclass(frozen=True)
class SpooledSession:
    spool: Spool
    name: str

    def file(self, suffix: str) -> Path:
        return self.spool.folder / "sessions" / f"{self.name}.{suffix}"

    def lock(self, purpose: str) -> FileLock:
        return FileLock(self.file(f"{purpose}-lock"))

    def load(self) -> SessionState:
        path = self.file("json")
        if fields := read_cache(path):
            return msgspec.convert(fields, SessionState)
        return SessionState(lineage=os.urandom(4).hex() if path.exists() else "")

    def save(self, state: SessionState) -> None:
        write_json(self.file("json"), msgspec.to_builtins(state))

    def parcels(self) -> list[Path]:
        folder = self.spool.folder / "waiting"
        names = os.listdir(folder) if folder.is_dir() else []
        own = (name for name in names if name.startswith(self.name) and name.endswith(".parcel"))
        return [folder / name for name in sorted(own)]

    def add(self, parcel: Parcel, number: int | None) -> None:
        """A parcel with no number fills a gap, and goes before the others."""
        order = f"0{parcel.start:016}" if number is None else f"1{number:016}"
        name = f"{self.name}.{order}.{os.urandom(4).hex()}.parcel"
        parcel.write(self.spool.folder / "waiting" / name)

    @property
    def is_stopped(self) -> bool:
        root = SpooledSession(self.spool, f"{self.name.partition('-')[0]}-{_digest('')}")
        return self.file("stopped").exists() or root.file("stopped").exists()

    def stop(self) -> None:
        """Drop what is waiting, and capture no more."""
        write_atomically(self.file("stopped"), b"")
        with self.lock("read"):
            self.file("json").unlink(missing_ok=True)
            self.drop_parcels()

    def drop_parcels(self) -> None:
        for path in (*self.parcels(), self.file("problem")):
            path.unlink(missing_ok=True)

    @property
    def problem(self) -> dict[str, Any]:
        """Why its last upload failed: `code`, `message`, `status` and `at`."""
        return read_cache(self.file("problem"))


def all_spools() -> list[Spool]:
    return [Spool(path.parent) for path in sorted(home().glob("spool/*/account.json"))]


def spools_of(login: Login) -> list[Spool]:
    """The spools that a key may send, oldest first."""
    owned = [spool for spool in all_spools() if login.fingerprint in spool.account.keys]
    return sorted(owned, key=lambda spool: spool.account.created_at)


def spool_for(login: Login, *, create: bool = True) -> Spool:
    """The spool to capture into. A new key starts one, with no need of the network."""
    if owned := spools_of(login):
        return owned[0]
    spool = Spool(home() / "spool" / login.fingerprint)
    if create:
        with spool.changing_account() as account:
            account.url, account.keys = login.url, account.keys or [login.fingerprint]
            account.created_at = account.created_at or time.time()
    return spool


def link_key(login: Login, member_id: str) -> None:
    """Give a key its member's spools, and those of keys that this server never accepted."""
    for spool in all_spools():
        with spool.changing_account() as account:
            is_heir = account.member_id == member_id or (account.refused and not account.member_id)
            if login.fingerprint in account.keys or (is_heir and account.url == login.url):
                account.url, account.member_id, account.refused = login.url, member_id, False
                account.keys = sorted({*account.keys, login.fingerprint})


def device_id() -> str:
    """It lies with the spools, because the server's cursors for it mean nothing without them."""
    path = home() / "spool" / "device"
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_atomically(path, os.urandom(16).hex().encode(), durable=True)
    return path.read_text().strip()


def _family(key: SessionKey | None) -> str:
    """How the names of a session and its sub-agents begin."""
    return _digest(key.client, key.source_id) if key else ""


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:20]
