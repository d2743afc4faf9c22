"""This folder's settings, the spool and the hooks' log."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from hooks_installer.account.home import home
from hooks_installer.account.login import Login
from hooks_installer.capture.backlog import backlog_of, local_time
from hooks_installer.capture.project import PROJECT_FILE
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.doctor.check import Check
from hooks_installer.errors import BackscrollError
from hooks_installer.hook import is_enabled
from hooks_installer.inline.files import LOG_NAME
from hooks_installer.inline.outage import DAY_SECONDS


def check_folder(cwd: Path) -> Check:
    try:
        surroundings = Surroundings([str(cwd)])
    except BackscrollError as error:
        return Check("capture", "fail", str(error))
    if not is_enabled():
        return Check("capture", "warn", "BACKSCROLL_ENABLED turns every hook off. Unset it.")
    if surroundings.place.opted_out:
        return Check("capture", "warn", f"This folder opts out. Edit its {PROJECT_FILE} to opt in.")
    if surroundings.is_excluded:
        return Check("capture", "warn", "This folder is excluded. `backscroll include` undoes it.")
    return Check("capture", "ok", f"Sessions here belong to {surroundings.place.name}.")


def check_spool(login: Login | None) -> Iterator[Check]:
    backlog = backlog_of(login)
    count = f"Sessions waiting: {len(backlog.waiting)}."
    if home().exists() and not os.access(home(), os.W_OK):
        yield Check("spool", "fail", f"Nothing can be captured until {home()} is writable.")
    elif problem := next((each.problem for each in backlog.waiting if each.problem), ""):
        yield Check("spool", "warn", f"{count} {problem} `backscroll sync` tries again now.")
    elif backlog.waiting:
        yield Check("spool", "warn", f"{count} The next hook or `backscroll sync` sends them.")
    elif others := backlog.waiting_for_other_logins:
        message = f"Sessions waiting for another login: {others}. They go when it logs in again."
        yield Check("spool", "warn", message)
    else:
        yield Check("spool", "ok", "Nothing is waiting.")

    if backlog.failing_since and backlog.waiting:
        since = local_time(backlog.failing_since)
        message = f"Uploads have failed since {since}. See the spool's check."
        yield Check("last upload", "fail", message)
    elif backlog.last_upload_at:
        yield Check("last upload", "ok", local_time(backlog.last_upload_at))
    else:
        yield Check("last upload", "warn", "None yet. Use an assistant, or run `backscroll sync`.")


def check_log() -> Check:
    path = home() / LOG_NAME
    if path.is_file() and time.time() - path.stat().st_mtime < DAY_SECONDS:
        latest = path.read_text(errors="replace").strip().rpartition("\n")[2]
        return Check("hook log", "warn", f"{latest} (More in {path}.)")
    return Check("hook log", "ok", "No hook has failed in the last day.")
