"""Installs the embedded stack's programs from conda-forge, once for each machine."""

import asyncio
import fcntl
import hashlib
import os
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

from backend.standalone.errors import StackError

STORES = (
    "postgresql 18.*",  # A data folder belongs to one major version.
    "pgvector >=0.8.1",
    "valkey-server >=8",
    "seaweedfs ==4.09",  # 4.18 holds every write back for 15 s after each start.
)
SYSTEM_CACHE = Path("/var/cache/backscroll")


def cache_dir() -> Path:
    chosen = os.environ.get("BACKSCROLL_CACHE_DIR") or "~/.cache/backscroll"
    return Path(chosen).expanduser().resolve()


def install(specs: Sequence[str] = STORES) -> Path:
    """Returns the folder that holds the programs of `specs`. Only the first call downloads."""
    root = programs_root()
    prefix = root / hashlib.sha256("\n".join(specs).encode()).hexdigest()[:12]
    finished = prefix / ".installed"
    if finished.exists():
        return prefix / "bin"
    umask = os.umask(0o022)
    try:
        root.mkdir(parents=True, exist_ok=True)
        with (root / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                print(f"Downloading {', '.join(specs)} to {root} (once)", file=sys.stderr)
                asyncio.run(_download(specs, prefix))
                finished.touch()
    except Exception as error:  # Rattler's errors share no base class.
        raise StackError(
            f"Could not install {', '.join(specs)} from conda-forge into {root}: {error}\n"
            "Check the network and the disk, or name a mirror in BACKSCROLL_CONDA_CHANNEL."
        ) from error
    finally:
        os.umask(umask)
    return prefix / "bin"


def programs_root() -> Path:
    root = cache_dir() / "programs"
    # Root hands PostgreSQL to another user, who cannot run what lies in a private folder.
    if os.geteuid() == 0 and not all(_open_to_all(folder) for folder in root.parents):
        return SYSTEM_CACHE / "programs"
    return root


def _open_to_all(folder: Path) -> bool:
    return not folder.exists() or bool(folder.stat().st_mode & stat.S_IXOTH)


async def _download(specs: Sequence[str], prefix: Path) -> None:
    import rattler  # Slow to import, and needed once.

    records = await rattler.solve(
        [os.environ.get("BACKSCROLL_CONDA_CHANNEL") or "conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=prefix.parent / "packages", show_progress=sys.stderr.isatty()
    )
