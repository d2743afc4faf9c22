"""Which project a folder belongs to, even after the folder has been removed."""

import hashlib
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import msgspec

from hooks_installer.account.home import home, read_cache, write_json
from hooks_installer.errors import BackscrollError
from hooks_installer.repository import Repository, find_repository

PROJECT_FILE = ".backscroll.toml"
# A clone of a clone of a clone is already rare.
CLONE_MAX_DEPTH = 8


class ProjectFile(msgspec.Struct, forbid_unknown_fields=True):
    capture: bool = True
    projects: dict[str, str] = {}
    """Names for the parts of a monorepo, by path from this file."""


class Place(msgspec.Struct):
    labels: dict[str, str] = {}
    main_root: str = ""
    """For a worktree, the clone that it was made from."""
    opted_out: bool = False

    @property
    def name(self) -> str:
        """For people; the server makes the project's real name."""
        name = self.labels.get("remote") or self.main_root or self.labels.get("cwd", "")
        return "/".join(filter(None, (name, self.labels.get("subproject")))) or "(no folder)"


def labels_for(cwd: str | Path) -> dict[str, str]:
    """The upload protocol's labels for a folder, from which the server resolves its project."""
    return place_of(str(Path(cwd).absolute())).labels


def place_of(cwd: str) -> Place:
    folder = Path(cwd)
    if not folder.is_absolute():  # Unknown, or from another operating system.
        return Place({"cwd": cwd} if cwd else {})
    exists = os.path.isdir(folder)
    if not exists and (remembered := _recall(folder)):
        remembered.labels["cwd"] = cwd
        return remembered
    place = Place()
    repository = find_repository(folder) or find_repository(Path(os.path.realpath(folder)))
    # A home folder kept in git does not make everything under it one project.
    if repository and (
        folder == repository.root or not Path.home().is_relative_to(repository.root)
    ):
        place = Place(_repository_labels(repository), str(repository.main_root))
    _apply_project_files(place, folder)
    if exists and (place.main_root or place.opted_out):
        _remember(place, folder)
    if not exists:
        place.labels.pop("branch", None)
    place.labels["cwd"] = cwd
    return place


def _repository_labels(repository: Repository) -> dict[str, str]:
    labels = {"repository_root": str(repository.root), "branch": repository.branch}
    origin = _first_clone(repository)
    if origin.remote:
        labels["remote"] = origin.remote
    else:
        # Git writes `description` once, so its time tells apart machines that share a path.
        description = origin.common_dir / "description"
        made_at = description.stat().st_mtime_ns if description.exists() else 0
        labels["repository_id"] = _digest(f"{origin.common_dir}\n{made_at}")
        labels["repository_name"] = origin.main_root.name
    return {name: value for name, value in labels.items() if value}


def _first_clone(repository: Repository) -> Repository:
    """Follows clones of folders on this machine back to where they came from."""
    for _ in range(CLONE_MAX_DEPTH):
        address = repository.remote or repository.cloned_from
        path = unquote(address.removeprefix("file://")) if address.startswith("file:") else address
        folder = Path(os.path.normpath(repository.main_root / path))
        origin = find_repository(folder, climb=False) if path else None
        if origin is None:
            break
        repository = origin
    return repository


def _apply_project_files(place: Place, folder: Path) -> None:
    """Any file above the folder can opt out; the deepest path that one names is the sub-project."""
    spellings = [folder, Path(os.path.realpath(folder))]
    root = place.labels.get("repository_root")
    if root and folder.is_relative_to(root):  # A worktree lacks the clone's untracked files.
        spellings.append(Path(place.main_root) / folder.relative_to(root))
    parts: list[tuple[int, str]] = []
    for spelling in dict.fromkeys(spellings):
        for parent in (spelling, *spelling.parents):
            settings = _read_project_file(parent / PROJECT_FILE)
            place.opted_out |= not settings.capture
            parts += [
                (len((parent / path).parts) - len(spelling.parts), name)
                for path, name in settings.projects.items()
                if spelling.is_relative_to(parent / path)
            ]
    if parts:
        place.labels["subproject"] = max(parts)[1]


def _read_project_file(path: Path) -> ProjectFile:
    if not os.path.isfile(path):
        return ProjectFile()
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), ProjectFile)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        # It may have been meant to opt out.
        message = f"Nothing under {path.parent} is captured until {path} is mended: {error}"
        raise BackscrollError(message) from error


def _remember(place: Place, folder: Path) -> None:
    labels = {name: value for name, value in place.labels.items() if name != "branch"}
    whole = {name: value for name, value in labels.items() if name != "subproject"}
    known = {folder: msgspec.structs.replace(place, labels=labels)}
    # Its other worktrees may be gone by the time that their sessions are imported.
    for pointer in Path(place.main_root).glob(".git/worktrees/*/gitdir") if place.main_root else ():
        with suppress(OSError, ValueError):
            root = Path(os.path.normpath(pointer.parent / pointer.read_text().strip())).parent
            if root != folder and not _memory_file(root).exists():
                labels = whole | {"repository_root": str(root)}
                known[root] = msgspec.structs.replace(place, labels=labels)
    with suppress(OSError):  # A read-only home still gets labels.
        for path, value in known.items():
            if read_cache(_memory_file(path)) != (fields := msgspec.to_builtins(value)):
                write_json(_memory_file(path), fields)


def _recall(folder: Path) -> Place | None:
    for path in (folder, *folder.parents):
        if os.path.isdir(path):
            break
        if fields := read_cache(_memory_file(path)):
            return msgspec.convert(fields, Place)
    return None


def _memory_file(folder: Path) -> Path:
    return home() / "places" / f"{_digest(str(folder))}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
