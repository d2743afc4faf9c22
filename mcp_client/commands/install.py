"""`backscroll install` and `uninstall`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, print_json, say, warn

if TYPE_CHECKING:
    from hooks_installer.clients.base import Client
    from hooks_installer.installer.plan import Change

ClientNames = Annotated[
    list[str] | None,
    typer.Option("--client", help="Only this assistant, even if it is not found. Repeatable."),
]
ProjectFlag = Annotated[
    bool, typer.Option("--project", help="In this repository's files, instead of the user's.")
]
CompressOption = Annotated[
    Literal["on", "shadow", "off"] | None,
    typer.Option(help="Shorten tool results; shadow only measures. Alone, it means on."),
]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Say what would change.")]


def register(app: typer.Typer) -> None:
    app.command()(install)
    app.command()(uninstall)


def install(
    with_mcp: Annotated[bool, typer.Option(help="Register the MCP server too.")] = True,
    compress: CompressOption = None,
    names: ClientNames = None,
    in_project: ProjectFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Add Backscroll's hooks and MCP server to the assistants on this machine."""
    from hooks_installer.account.login import known_logins
    from hooks_installer.installer.plan import plan_install

    project = _project() if in_project else None
    clients = [client for client in _clients(names) if names or client.is_present()]
    changes = [c for client in clients for c in plan_install(client, project, with_mcp=with_mcp)]
    _carry_out(changes, "add", "added", dry_run=dry_run, as_json=as_json)
    if compress and not dry_run:
        _choose_compression(compress, as_json=as_json)
    if not clients:
        warn("No assistant was found. Start one once, or name it with --client.")
    if not (dry_run or as_json):
        for client in dict.fromkeys(change.client for change in changes if not change.refusal):
            say(f"{client.title} needs a restart. {client.after_install}".strip())
    if not known_logins():
        warn("Nothing is captured until you run `backscroll login`.")
    _exit_if_refused(changes)


def uninstall(
    names: ClientNames = None,
    in_project: ProjectFlag = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Take out what `install` added. The login, and anything waiting to upload, stay."""
    from hooks_installer.installer.plan import plan_uninstall

    project = _project() if in_project else None
    planned = (change for client in _clients(names) for change in plan_uninstall(client, project))
    changes = [change for change in planned if change.is_needed or change.refusal]
    _carry_out(changes, "remove", "removed", dry_run=dry_run, as_json=as_json)
    if not (changes or as_json):
        say("Nothing was installed.")
    _exit_if_refused(changes)


def _choose_compression(mode: str, *, as_json: bool) -> None:
    from hooks_installer.compressing import setting

    setting.choose(mode)
    if setting.mode() != mode:
        warn(f"Your organization's policy keeps compression {setting.mode()}.")
    elif not as_json:
        say(f"Compression is {mode}. It applies in Claude Code and Copilot CLI.")


def _clients(names: list[str] | None) -> "list[Client]":
    from hooks_installer.clients import CLIENTS

    if unknown := set(names or ()) - CLIENTS.keys():
        raise BackscrollError(f"No assistant is named {min(unknown)!r}: use {', '.join(CLIENTS)}.")
    return [CLIENTS[name] for name in sorted(set(names or CLIENTS))]


def _project() -> Path:
    from hooks_installer.repository import find_repository

    repository = find_repository(Path.cwd())
    return repository.root if repository else Path.cwd()


def _carry_out(
    changes: "list[Change]", verb: str, done: str, *, dry_run: bool, as_json: bool
) -> None:
    from hooks_installer.installer.plan import apply

    rows = []
    for change in changes:
        if not dry_run:
            apply(change)
        action = (f"would {verb}" if dry_run else done) if change.is_needed else "already has"
        rows.append(
            {
                "client": change.client.name,
                "path": str(change.path),
                "parts": change.parts,
                "changed": change.is_needed,
                "refusal": change.refusal,
            }
        )
        if change.refusal:
            warn(f"Left {change.path} as it is, because {change.refusal}. Mend it and try again.")
        elif not as_json:
            say(f"{change.client.title}: {action} {' and '.join(change.parts)} in {change.path}")
    if as_json:
        print_json({"dry_run": dry_run, "files": rows})


def _exit_if_refused(changes: "list[Change]") -> None:
    if any(change.refusal for change in changes):
        raise typer.Exit(1)
