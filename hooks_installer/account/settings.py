"""What this person has chosen: which folders are captured, and what else is secret."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hooks_installer.account.home import home, read_json, write_json
from hooks_installer.errors import BackscrollError
from hooks_installer.inline.locks import FileLock


class Settings(msgspec.Struct):
    include: list[str] = []
    exclude: list[str] = []
    only_included: bool = False
    patterns: list[str] = []
    history_chosen: bool = False
    history_declined: list[str] = []
    """Projects whose past `sync` leaves alone."""

    def excludes(self, paths: Iterable[Path]) -> bool:
        """The deepest rule over any of a folder's spellings decides."""
        rules = [
            (len(Path(rule).parts), is_exclusion)
            for path in paths
            for folders, is_exclusion in ((self.include, False), (self.exclude, True))
            for rule in folders
            if path.is_relative_to(Path(rule).expanduser())
        ]
        return max(rules)[1] if rules else self.only_included


def load_settings() -> Settings:
    try:
        return msgspec.convert(read_json(_settings_file()), Settings)
    except msgspec.ValidationError as error:
        raise BackscrollError(f"Cannot use {_settings_file()}: {error}.") from error


@contextmanager
def changing_settings() -> Iterator[Settings]:
    with FileLock(home() / "settings.lock"):
        settings = load_settings()
        yield settings
        # Keys of a newer version stay.
        write_json(_settings_file(), read_json(_settings_file()) | msgspec.to_builtins(settings))


def _settings_file() -> Path:
    return home() / "settings.json"
