"""Checks everything between an assistant and the server, and says how to mend it."""

from collections.abc import Iterator
from pathlib import Path

from hooks_installer.account.login import Login, current_login
from hooks_installer.doctor.assistants import check_assistants
from hooks_installer.doctor.check import Check
from hooks_installer.doctor.machine import check_folder, check_log, check_spool
from hooks_installer.doctor.server import check_server
from hooks_installer.errors import BackscrollError


def run_checks(cwd: Path) -> list[Check]:
    return list(_checks(cwd))


def _checks(cwd: Path) -> Iterator[Check]:
    login: Login | None = None
    try:
        login = current_login(cwd)
    except BackscrollError as error:
        yield Check("login", "fail", str(error))
    else:
        yield from check_server(login)
    yield check_folder(cwd)
    yield from check_assistants(cwd)
    yield from check_spool(login)
    yield check_log()
