"""The client's own folder, and files that only their owner may read."""

import json
import os
from pathlib import Path
from typing import Any

from hooks_installer.errors import BackscrollError
from hooks_installer.inline.files import PRIVATE_FILE_MODE, home_path, make_private_folder


def home() -> Path:
    """Where logins, settings and the spool live. It may not exist yet."""
    return Path(home_path())


def private_folder(path: Path) -> Path:
    """Create a folder, and any missing parents, for the owner alone."""
    make_private_folder(str(path))
    return path


def write_atomically(
    path: Path, data: bytes, *, mode: int = PRIVATE_FILE_MODE, durable: bool = False
) -> None:
    """Replace a file so that readers see all of the old bytes or all of the new.

    A symlink stays, and its target is replaced. `durable` also survives a power cut.
    """
    target = path.resolve()
    private_folder(target.parent)
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.chmod(mode)  # The umask may have taken bits away.
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def write_json(path: Path, value: object, *, durable: bool = False) -> None:
    write_atomically(path, json.dumps(value, indent=1).encode() + b"\n", durable=durable)


def read_json(path: Path) -> dict[str, Any]:
    """A file that people may edit: empty if it is absent, and an error if it is damaged."""
    try:
        text = path.read_bytes()
        value = json.loads(text) if text.strip() else {}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise BackscrollError(f"Cannot read {path}: {error}. Mend it or delete it.") from error
    if not isinstance(value, dict):
        raise BackscrollError(f"{path} should hold a JSON object. Mend it or delete it.")
    return value


def read_cache(path: Path) -> dict[str, Any]:
    """A file that can be made again: empty if it is absent or damaged."""
    try:
        return read_json(path)
    except BackscrollError:
        return {}
