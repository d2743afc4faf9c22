"""Downloads a session to an owner-only file, which exists only once it has been verified."""

import hashlib
import json
import os
import tempfile
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from hooks_installer.account.api import Api
from hooks_installer.account.home import home, private_folder
from hooks_installer.errors import BackscrollError
from mcp_client.toolkit import session_path

SCHEMA_VERSION = 1
DEFAULT_MAX_BYTES = 100 * 2**20
DEFAULT_TTL_SECONDS = 3600
# Keeps one transfer from paying for a long neglect.
EXPIRED_A_TRANSFER = 100


class TransferFailed(BackscrollError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Nothing was saved.")


def download_session(api: Api, session_id: str) -> dict[str, Any]:
    max_bytes = _setting("SESSION_TRANSFER_MAX_BYTES", DEFAULT_MAX_BYTES, least=1)
    folder = transfers_folder()
    _delete_expired(folder, _setting("SESSION_TRANSFER_TTL_SECONDS", DEFAULT_TTL_SECONDS, least=0))
    with api.stream(session_path(session_id, "transfer"), {"max_bytes": max_bytes}) as response:
        manifest = _read_manifest(response.headers.get("Backscroll-Manifest", ""), max_bytes)
        descriptor, draft = tempfile.mkstemp(dir=folder, prefix=".", suffix=".part")
        try:
            digest, size = hashlib.sha256(), 0
            with open(descriptor, "wb") as file:
                for chunk in response.iter_bytes():
                    size += len(chunk)
                    if size > manifest["byte_size"]:
                        raise TransferFailed("The server sent more than its manifest announced.")
                    digest.update(chunk)
                    file.write(chunk)
            if (size, digest.hexdigest()) != (manifest["byte_size"], manifest["sha256"]):
                raise TransferFailed("The download does not match its size and SHA-256. Try again.")
            path = folder / f"{manifest['session_id']}-{digest.hexdigest()[:12]}.json"
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    return {"artifact_path": str(path), **manifest, "complete": True}


def _read_manifest(header: str, max_bytes: int) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(header)
        manifest["session_id"] = str(UUID(manifest["session_id"]))  # It becomes a file's name.
        is_newer = manifest["schema_version"] > SCHEMA_VERSION
        is_too_large = manifest["byte_size"] > max_bytes
        manifest["sha256"] = manifest["sha256"].lower()
    except (ValueError, KeyError, TypeError, AttributeError):
        raise TransferFailed("The server's answer has no readable manifest.") from None
    if is_newer:
        raise TransferFailed("The server writes a newer artifact. Update the Backscroll client.")
    if is_too_large:
        raise TransferFailed(
            f"The session is {manifest['byte_size']:,} bytes; the limit is {max_bytes:,}. "
            "Use summarize_session, or raise SESSION_TRANSFER_MAX_BYTES."
        )
    return manifest


def _setting(name: str, default: int, *, least: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or int(value) < least:
        raise BackscrollError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def transfers_folder() -> Path:
    folder = private_folder(home() / "transfers")
    folder.chmod(0o700)  # Even if something else made it.
    return folder


def _delete_expired(folder: Path, ttl_seconds: int) -> None:
    def is_expired(entry: os.DirEntry[str]) -> bool:
        with suppress(FileNotFoundError):  # Another transfer may be at the same job.
            age = time.time() - entry.stat(follow_symlinks=False).st_mtime
            if entry.name.endswith(".part"):  # Left by a killed process, or being written now.
                return age > max(ttl_seconds, 300)
            return entry.name.endswith(".json") and age > ttl_seconds
        return False

    with os.scandir(folder) as entries:
        for entry in islice(filter(is_expired, entries), EXPIRED_A_TRANSFER):
            with suppress(OSError):
                os.unlink(entry.path)
