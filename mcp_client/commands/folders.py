"""`backscroll include` and `exclude`: which folders are captured."""

from pathlib import Path
from typing import Annotated

import typer

from mcp_client.output import say, warn

Folder = Annotated[Path, typer.Argument(help="With all that is under it.")]


def register(app: typer.Typer) -> None:
    app.command()(include)
    app.command()(exclude)


def include(
    folder: Folder = Path(),
    only: Annotated[
        bool | None,
        typer.Option("--only/--not-only", help="Capture nothing but the included folders."),
    ] = None,
) -> None:
    """Capture a folder, even inside an excluded one."""
    from hooks_installer.account.settings import changing_settings
    from hooks_installer.capture.project import PROJECT_FILE, place_of
    from hooks_installer.capture.spool import all_spools

    path = _rule(folder)
    with changing_settings() as settings:
        settings.exclude = [rule for rule in settings.exclude if rule != path]
        settings.include = sorted({*settings.include, path})
        settings.only_included = settings.only_included if only is None else only
    for spool in all_spools():
        spool.compare_cursors_soon()  # Excluding it may have dropped parcels.
    others = " Folders that are not included are not." if settings.only_included else ""
    say(f"{path} is captured.{others}")
    if place_of(path).opted_out:
        warn(f"But its {PROJECT_FILE} opts out, and that wins.")


def exclude(folder: Folder = Path()) -> None:
    """Send nothing from a folder. `sensitive purge` deletes what was sent before."""
    from hooks_installer.account.settings import changing_settings

    path = _rule(folder)
    with changing_settings() as settings:
        settings.include = [
            rule for rule in settings.include if not Path(rule).is_relative_to(path)
        ]
        settings.exclude = sorted({*settings.exclude, path})
    say(f"Nothing more is sent from {path}.")


def _rule(folder: Path) -> str:
    path = folder.expanduser().resolve()
    if not path.is_dir():
        warn(f"{path} is not a folder now; the rule is kept all the same.")
    return str(path)
