"""The data folder of one embedded stack."""

import base64
import json
import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backend.standalone.errors import StackError

SECRET_NAMES = (
    "BACKSCROLL_SECRET_KEY",
    "BACKSCROLL_MASTER_KEY",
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

    def secrets(self) -> dict[str, str]:
        """This stack's passwords and keys, made on first use."""
        saved = self.read("secrets")
        complete = {name: new_secret() for name in SECRET_NAMES} | saved
        if complete != saved:
            self.write("secrets", complete)
        return complete


def new_secret() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
