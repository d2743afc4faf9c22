"""The `backscroll` command. It never imports `mcp`, which takes a second to load."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from hooks_installer.errors import BackscrollError
from mcp_client import commands
from mcp_client.output import warn


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Keep your sessions with coding assistants, and get them back.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_options,
    )
    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        importlib.import_module(module.name).register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every console can show every script.
    try:
        build_app()(
            _with_implied_values(sys.argv[1:] if arguments is None else arguments),
            prog_name="backscroll",
        )
    except (BackscrollError, OSError) as error:
        warn(f"backscroll: {error}")
        raise SystemExit(1) from error


def _with_implied_values(arguments: Sequence[str]) -> list[str]:
    """Typer has no option whose value may be left out, which `install --compress` needs."""
    words = list(arguments)
    for index, (word, following) in enumerate(zip(words, [*words[1:], "-"], strict=False)):
        if words[0] == "install" and word == "--compress" and following.startswith("-"):
            words[index] = "--compress=on"
    return words


def install_main() -> None:
    main(["install", *sys.argv[1:]])


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("backscroll"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_print_version),
    ] = False,
) -> None:
    """Options that come before any command."""
