"""What the folders that a session worked in mean for it: labels, exclusion and secrets."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from hooks_installer.account.settings import load_settings
from hooks_installer.capture.project import Place, place_of

if TYPE_CHECKING:
    from hooks_installer.redaction import Redactor

FOLDERS_MAX = 20
# Reaches services/api/.env in a monorepo, in a few milliseconds however large it is.
DOTENV_MAX_DEPTH = 3
DOTENV_MAX_FOLDERS = 300
DOTENV_MAX_BYTES = 1 << 20
_TEMPLATES = (".example", ".sample", ".template", ".dist")
_DEPENDENCIES = ("node_modules", "venv", "vendor", "target", "__pycache__")


class Surroundings:
    """The first folder is where the session began, and gives its labels."""

    def __init__(self, folders: Iterable[str], patterns: Sequence[str] = ()) -> None:
        named = list(dict.fromkeys(filter(None, folders)))
        self.settings = load_settings()
        self.patterns = [*self.settings.patterns, *patterns]
        self._places = [place_of(folder) for folder in named or [""]]
        self.place = self._places[0]
        excluded = [
            place.labels.get("cwd")
            for place in self._places
            if place.opted_out or self.settings.excludes(_spellings(place))
        ]
        self.is_excluded = bool(excluded)
        # However far a session wanders, it remembers where it began and what excludes it.
        kept = {*named[:1], *excluded[:1], *named[-FOLDERS_MAX:]}
        self.folders = [folder for folder in named if folder in kept]

    @cached_property
    def redactor(self) -> "Redactor":
        from hooks_installer.redaction import env_secrets  # Most hooks find nothing to redact.

        values: set[str] = set()
        for path in {path for place in self._places for path in _dotenv_files(place)}:
            with suppress(OSError), open(path, "rb") as file:
                values.update(env_secrets(file.read(DOTENV_MAX_BYTES).decode(errors="replace")))
        return _redactor(tuple(self.patterns), tuple(sorted(values)))


@lru_cache(maxsize=16)
def _redactor(patterns: tuple[str, ...], values: tuple[str, ...]) -> "Redactor":
    from hooks_installer.redaction import Redactor

    return Redactor(patterns, values)


def _spellings(place: Place) -> list[Path]:
    """A folder as it was named, as it really is, and as it would be in a worktree's clone."""
    cwd, root = Path(place.labels.get("cwd", "")), place.labels.get("repository_root")
    if not cwd.is_absolute():
        return []
    in_clone = (
        [place.main_root / cwd.relative_to(root)] if root and cwd.is_relative_to(root) else []
    )
    return [cwd, Path(os.path.realpath(cwd)), *in_clone]


def _dotenv_files(place: Place) -> Iterator[str]:
    cwd = Path(place.labels.get("cwd", ""))
    if not cwd.is_absolute():
        return
    root = Path(place.labels.get("repository_root", cwd))
    above = [folder for folder in cwd.parents if folder.is_relative_to(root)]
    # A home folder is no project, and walking it makes macOS ask for permissions.
    depth = DOTENV_MAX_DEPTH if Path.home().is_relative_to(cwd) else 0
    starts = dict.fromkeys(map(str, (cwd, *above, place.main_root or cwd)), depth)
    queue = deque(starts.items())
    for _ in range(DOTENV_MAX_FOLDERS):
        if not queue:
            return
        folder, depth = queue.popleft()
        with suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if _is_dotenv(entry.name) and entry.is_file():
                    yield entry.path
                elif depth < DOTENV_MAX_DEPTH and _may_hold_dotenv(entry):
                    queue.append((entry.path, depth + 1))


def _is_dotenv(name: str) -> bool:
    is_named_so = name.startswith(".env.") or name.endswith((".env", ".envrc"))
    return is_named_so and not name.endswith(_TEMPLATES)


def _may_hold_dotenv(entry: os.DirEntry[str]) -> bool:
    is_own = not entry.name.startswith(".") and entry.name not in _DEPENDENCIES
    return is_own and entry.is_dir(follow_symlinks=False)
