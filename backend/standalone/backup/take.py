"""Takes a consistent backup while uploads go on."""

import base64
import hashlib
import importlib.metadata
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from backend.archive import blobs
from backend.archive.models import Blob
from backend.common.database import snapshot
from backend.standalone.backup import tables
from backend.standalone.backup.folder import (
    FORMAT,
    KEYS,
    MANIFEST,
    Manifest,
    blob_file,
    checksums,
    table_file,
)
from backend.standalone.errors import StackError

BLOBS_A_BATCH = 1000
TRANSFER_THREADS = 8


def take_backup(target: Path, with_keys: bool = True) -> set[str]:
    """Returns the paths of blobs that the object store has lost, if any."""
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise StackError(f"{target} already exists. Name a new or empty folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{target.name}.unfinished-", dir=target.parent))
    try:
        lost: set[str] = set()
        while True:
            with snapshot():
                missing = each_blob(lambda path: _fetch(path, blob_file(draft, path)))
                # Packing or erasure may delete a blob after the snapshot began, but the next
                # snapshot will not name it. One that two snapshots name is really lost.
                if missing <= lost:
                    _save_database(draft, with_keys)
                    break
            lost |= missing
        os.sync()
        draft.replace(target)
        return missing
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def each_blob(succeeds: Callable[[str], bool]) -> set[str]:
    """Calls `succeeds` with the path of every blob, and returns those for which it was false."""
    blobs.client()  # Made once, before the threads need it.
    with ThreadPoolExecutor(TRANSFER_THREADS) as pool:
        return {
            path
            for batch in _batches()
            for path, success in zip(batch, pool.map(succeeds, batch), strict=True)
            if not success
        }


def _batches() -> Iterator[list[str]]:
    paths, last = Blob.objects.order_by("path").values_list("path", flat=True), ""
    while batch := list(paths.filter(path__gt=last)[:BLOBS_A_BATCH]):
        yield batch
        last = batch[-1]


def _fetch(path: str, file: Path) -> bool:
    if file.exists():
        return True
    try:
        body = blobs.client().get_object(Bucket=settings.S3_BUCKET, Key=path)["Body"]
    except blobs.client().exceptions.NoSuchKey:
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    with body, file.open("wb") as copy:
        shutil.copyfileobj(body, copy)
    return True


def _save_database(draft: Path, with_keys: bool) -> None:
    # An earlier round may have fetched what has since been erased.
    named = {blob_file(draft, path) for batch in _batches() for path in batch}
    for file in draft.rglob("*"):
        if file.is_file() and file not in named:
            file.unlink()
    (draft / "tables").mkdir()
    columns = tables.columns()
    for table, names in columns.items():
        tables.save(table, names, table_file(draft, table))
    if with_keys:
        keys = {
            "BACKSCROLL_MASTER_KEY": base64.urlsafe_b64encode(settings.MASTER_KEY).decode(),
            "BACKSCROLL_SECRET_KEY": settings.SECRET_KEY,
        }
        (draft / KEYS).touch(mode=0o600)
        (draft / KEYS).write_text(json.dumps(keys, indent=2))
    manifest = Manifest(
        format=FORMAT,
        server_version=importlib.metadata.version("backscroll"),
        taken_at=timezone.now(),
        founded_at=tables.founded_at(),
        migrations=sorted(MigrationRecorder(connection).applied_migrations()),
        columns=columns,
        sequences=tables.sequences(),
        master_key_sha256=hashlib.sha256(settings.MASTER_KEY).hexdigest(),
        sha256=checksums(draft),
    )
    (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
