"""A backup on disk: manifest.json, keys.json, tables/NAME.zst and blobs/PATH."""

import hashlib
from datetime import datetime
from pathlib import Path

import msgspec

from backend.standalone.errors import StackError

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "keys.json"


class Manifest(msgspec.Struct):
    format: int
    server_version: str
    taken_at: datetime
    founded_at: datetime
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]  # By table.
    sequences: dict[str, int]
    master_key_sha256: str
    sha256: dict[str, str]  # Of every other file.


class _Versioned(msgspec.Struct):
    format: int


def table_file(folder: Path, table: str) -> Path:
    return folder / "tables" / f"{table}.zst"


def blob_file(folder: Path, path: str) -> Path:
    return folder / "blobs" / path


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): _sha256(file) for file in files}


def verified_manifest(folder: Path) -> Manifest:
    try:
        data = (folder / MANIFEST).read_bytes()
        if msgspec.json.decode(data, type=_Versioned).format > FORMAT:
            raise StackError(f"A newer Backscroll made {folder}. Update this server first.")
        manifest = msgspec.json.decode(data, type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise StackError(f"{folder} is not a finished backup: {error}") from error
    for name, expected in manifest.sha256.items():
        if name == KEYS and not (folder / name).exists():
            continue  # An operator may keep the keys somewhere safer.
        if not (folder / name).is_file() or _sha256(folder / name) != expected:
            raise StackError(f"{folder / name} is missing or damaged. Nothing was restored.")
    return manifest


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
