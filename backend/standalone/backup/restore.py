"""Restores a backup in one transaction: a failure leaves the database as it was."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from backend.accounts.models import Organization
from backend.archive import blobs
from backend.archive.models import Session
from backend.standalone.backup import since, tables
from backend.standalone.backup.folder import KEYS, Manifest, blob_file, table_file
from backend.standalone.backup.take import each_blob
from backend.standalone.errors import StackError
from backend.standalone.home import Home


@dataclass(frozen=True)
class Restored:
    sessions: int
    left_out: int  # Erased since the backup.


def restore(folder: Path, manifest: Manifest, home: Home, exactly: bool = False) -> Restored:
    """`exactly` also undoes what was erased or revoked since, or replaces another service."""
    if unknown := set(manifest.migrations) - MigrationLoader(None).graph.nodes.keys():
        raise StackError(
            f"Backscroll {manifest.server_version} made this backup, and it has a migration that "
            f"this server lacks ({'.'.join(min(unknown))}). Update this server first."
        )
    with transaction.atomic():
        is_live = not exactly and "django_migrations" in tables.columns()
        if is_live:
            _migrate()
        same_service = is_live and tables.founded_at() == manifest.founded_at
        if is_live and not same_service and Session.objects.exists():
            raise StackError(
                "This database holds the sessions of another service than the backup's. "
                "Restore into an empty one, or add --exactly to destroy them."
            )
        keys = {} if same_service else _keys_to_adopt(folder, manifest, home)
        sequences = tables.sequences()
        with tables.set_aside():
            _load(folder, manifest)
            # Ids are never given out twice, so the rows of then and now cannot collide.
            tables.advance_sequences(sequences)
            left_out = since.keep_changes() if same_service else 0
        each_blob(lambda path: _upload(path, blob_file(folder, path)))
        Organization.objects.update(restored_at=timezone.now())
        tables.query(f"ANALYZE {tables.listed(list(tables.columns()))}")
        cache.clear()
        if keys:
            home.write("secrets.before-restore", home.secrets())
            home.write("secrets", home.secrets() | keys)
        return Restored(Session.objects.roots().count(), left_out)


def _migrate(targets: list[tuple[str, str]] | None = None) -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if targets is None:
        plan = executor.migration_plan(graph.leaf_nodes())
    else:
        plan = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
        plan = [step for step in plan if (step[0].app_label, step[0].name) in targets]
    if plan:
        executor.migrate(None, plan)
    tables.check_constraints_now()


def _load(folder: Path, manifest: Manifest) -> None:
    _migrate(manifest.migrations)
    tables.query(f"TRUNCATE {tables.listed(list(manifest.columns))}")
    with tables.without_indexes():
        for table, names in manifest.columns.items():
            tables.load(table, names, table_file(folder, table))
    tables.advance_sequences(manifest.sequences)
    _migrate()


def _keys_to_adopt(folder: Path, manifest: Manifest, home: Home) -> dict[str, str]:
    """The backup's keys replace those that the embedded stack made, and never an operator's."""
    saved = json.loads((folder / KEYS).read_bytes()) if (folder / KEYS).exists() else {}
    own = home.read("secrets")
    keys = {name: saved[name] for name in saved if name in own and own[name] == os.environ[name]}
    matches = hashlib.sha256(settings.MASTER_KEY).hexdigest() == manifest.master_key_sha256
    if not matches and "BACKSCROLL_MASTER_KEY" not in keys:
        where = f"the one in {folder / KEYS}" if saved else "the one in use when it was taken"
        raise StackError(f"This backup needs another key. Set BACKSCROLL_MASTER_KEY to {where}.")
    return keys


def _upload(path: str, file: Path) -> bool:
    """A blob that is not in the backup was written since, and is still in the store."""
    if file.exists():
        blobs.client().put_object(Bucket=settings.S3_BUCKET, Key=path, Body=file.read_bytes())
    return True
