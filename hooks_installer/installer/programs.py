"""The commands that assistants are given to run."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from hooks_installer.account.home import home
from hooks_installer.clients import CLIENTS
from hooks_installer.clients.base import HookCommand
from hooks_installer.errors import BackscrollError
from hooks_installer.inline.twins import PROJECT_FLAG

HOOK_PROGRAM = "backscroll-hook"
MCP_PROGRAM = "backscroll-mcp"
# Only a program that ran well is heard. Its own `sh` makes this work in any login shell.
_GUARD = """sh -c 'reply=$("$0" "$@") && printf %s "$reply"; exit 0'"""
_OURS = re.compile(
    rf"""(?:^|[\s'"/\\]){HOOK_PROGRAM}(?:\.exe)?['"]?\s+(?:{"|".join(CLIENTS)})\s+\w""",
    re.IGNORECASE,
)


def program(name: str, *, portable: bool) -> str:
    """A project's files are shared, so they name our programs and leave the rest to PATH."""
    if portable:
        return name
    beside_us = (Path(sys.argv[0]).absolute().parent, sysconfig.get_path("scripts"))
    found = shutil.which(name, path=os.pathsep.join(map(str, beside_us))) or shutil.which(name)
    if found is None:
        raise BackscrollError(f"Cannot find {name}. Install the package again, or put it on PATH.")
    return Path(found).absolute().as_posix()


def variables(*, portable: bool) -> dict[str, str]:
    """An editor started from the desktop has none of the shell's variables."""
    is_moved = bool(os.environ.get("BACKSCROLL_HOME")) and not portable
    return {"BACKSCROLL_HOME": str(home())} if is_moved else {}


def hook_command(client: str, event: str, *, portable: bool) -> HookCommand:
    """It says nothing and exits 0 even when our program is missing or broken."""
    path, settings = program(HOOK_PROGRAM, portable=portable), variables(portable=portable)
    env = "".join(f"env {shlex.quote(f'{name}={value}')} " for name, value in settings.items())
    assignments = "".join(f"$env:{name}={_quoted(value)}; " for name, value in settings.items())
    arguments = f"{client} {event} {PROJECT_FLAG}" if portable else f"{client} {event}"
    return HookCommand(
        posix=f"{_GUARD} {env}{shlex.quote(path)} {arguments} 2>/dev/null",
        powershell=f"{assignments}try {{ & {_quoted(path)} {arguments} 2>$null }} "
        "catch {}; exit 0",
    )


def is_our_command(command: object) -> bool:
    """True wherever the package lay when the command was written."""
    return isinstance(command, str) and bool(_OURS.search(command))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
