"""Which git repository a folder belongs to, read from its files without running git."""

import re
from dataclasses import dataclass
from pathlib import Path

_REMOTE_SECTION = re.compile(r'\[\s*remote\s+"(.*)"\s*\]', re.IGNORECASE)
_URL_SETTING = re.compile(r'url\s*=\s*"?([^\s"]+(?: +[^\s"#;]+)*)', re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


@dataclass(frozen=True)
class Repository:
    root: Path
    """The top of this clone or worktree."""
    common_dir: Path
    """The git folder that all worktrees of the clone share."""
    remote: str
    branch: str

    @property
    def cloned_from(self) -> str:
        """What it was cloned from, which its log still says after the remote is removed."""
        try:
            with (self.common_dir / "logs/HEAD").open(errors="replace") as history:
                return history.readline().partition("\tclone: from ")[2].strip()
        except OSError:
            return ""

    @property
    def main_root(self) -> Path:
        """The top of the clone that a worktree was made from."""
        if self.common_dir.name.startswith("."):
            return self.common_dir.parent
        return self.common_dir if self.common_dir.suffix == ".git" else self.root


def find_repository(folder: Path, *, climb: bool = True) -> Repository | None:
    """The nearest repository at or above a folder, which itself need not exist.

    Without `climb`, the folder must be the repository, as in a remote's address.
    """
    for root in (folder, *folder.parents) if climb else (folder,):
        git_dir = root / ".git"
        pointer = _read(git_dir)
        if pointer.startswith("gitdir:"):
            git_dir = root / pointer.removeprefix("gitdir:").strip()
        elif not climb and _read(root / "HEAD"):
            git_dir = root
        if head := _read(git_dir / "HEAD"):
            common_dir = (git_dir / _read(git_dir / "commondir")).resolve()
            branch = head.partition("ref: refs/heads/")[2]
            return Repository(root, common_dir, _remote(common_dir), branch)
    return None


def without_credentials(remote: str) -> str:
    return re.split(r"[?#]", _URL_CREDENTIALS.sub("", remote), maxsplit=1)[0]


def remote_path(remote: str) -> str:
    """`host/owner/name`, however the remote was spelled."""
    address, has_scheme = re.subn(r"^[\w+.-]+://", "", without_credentials(remote.strip()))
    address = re.sub(r"^[^/]*@", "", address)
    address = re.sub(r"^([^/:]+):\d*/?" if has_scheme else r"^([^/:]+):/?", r"\1/", address)
    return address.rstrip("/").removesuffix(".git").lower()


def _remote(common_dir: Path) -> str:
    urls: dict[str, str] = {}
    name = None
    for line in map(str.strip, _read(common_dir / "config").splitlines()):
        if line.startswith("["):
            section = _REMOTE_SECTION.match(line)
            name = section[1] if section else None
        elif name is not None and (setting := _URL_SETTING.match(line)):
            urls.setdefault(name, setting[1])
    return without_credentials(urls.get("origin") or next(iter(urls.values()), ""))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except (OSError, ValueError):
        return ""
