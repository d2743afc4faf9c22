"""The data folder of one embedded stack."""

import base64
import fcntl
import json
import os
import secrets
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from backend.standalone.errors import Busy, StackError

SECRET_NAMES = (
    "BACKSCROLL_SECRET_KEY",
    "BACKSCROLL_METRICS_TOKEN",
    "postgres_admin",
    "postgres",
    "valkey",
    "s3",
    "s3_signing",
)


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        chosen = os.environ.get("BACKSCROLL_SERVER_HOME") or "~/.local/share/backscroll-server"
        return cls(Path(chosen).expanduser().resolve())

    def folder(self, name: str) -> Path:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.path / name).mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StackError(
                f"Cannot use {self.path} as BACKSCROLL_SERVER_HOME: {error.strerror}."
            ) from error
        return self.path / name

    def log(self, service: str) -> Path:
        return self.folder("logs") / f"{service}.log"

    def read(self, name: str) -> dict[str, Any]:
        """The saved document `name`; empty if there is none."""
        file = self.path / f"{name}.json"
        try:
            return dict(json.loads(file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise StackError(f"Cannot read {file}: {error}") from error

    def write(self, name: str, document: dict[str, Any]) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self.folder("run"), delete=False) as draft:
            json.dump(document, draft, indent=2)
            draft.flush()
            os.fsync(draft.fileno())
        os.replace(draft.name, self.path / f"{name}.json")

    def lock(self, name: str, wait_seconds: float = 2) -> IO[bytes]:
        """Takes a lock, which lasts until the file returned is closed or its process ends."""
        deadline = time.monotonic() + wait_seconds
        file = (self.folder("run") / f"{name}.lock").open("wb")
        while not _try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                file.close()
                raise Busy(f"Another backscroll-server command is still using {self.path}.")
            time.sleep(0.05)
        return file

    def is_locked(self, name: str) -> bool:
        try:
            with (self.path / "run" / f"{name}.lock").open("rb") as file:
                return not _try_lock(file, fcntl.LOCK_SH)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def secrets(self) -> dict[str, str]:
        """This stack's passwords and keys, made on first use."""
        saved = self.read("secrets")
        complete = {name: secrets.token_hex(32) for name in SECRET_NAMES}
        complete["BACKSCROLL_MASTER_KEY"] = base64.urlsafe_b64encode(os.urandom(32)).decode()
        complete |= saved
        if complete != saved:
            self.write("secrets", complete)
        return complete


def _try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
