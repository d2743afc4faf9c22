"""What is waiting on this machine, as `status` and `doctor` tell it."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hooks_installer.account.login import Login
from hooks_installer.capture.recorder import iso_time
from hooks_installer.capture.spool import all_spools, spools_of


@dataclass
class Waiting:
    client: str
    source_id: str
    agent_id: str
    bytes: int
    """As stored: redacted and compressed."""
    problem: str


@dataclass
class Backlog:
    waiting: list[Waiting] = field(default_factory=list)
    waiting_for_other_logins: int = 0
    last_upload_at: str | None = None
    failing_since: str | None = None


def backlog_of(login: Login | None) -> Backlog:
    own = spools_of(login) if login else []
    backlog = Backlog(
        waiting_for_other_logins=sum(len(s.waiting()) for s in all_spools() if s not in own),
        last_upload_at=max(_times([spool.last_upload_file for spool in own]), default=None),
        failing_since=min(_times([spool.outage_file for spool in own]), default=None),
    )
    for session in (session for spool in own for session in spool.waiting()):
        client, source_id, agent_id = session.load().key or ("", "", "")
        with suppress(FileNotFoundError):  # Sent meanwhile.
            size = sum(path.stat().st_size for path in session.parcels())
            problem = session.problem.get("message", "")
            backlog.waiting.append(Waiting(client, source_id, agent_id, size, problem))
    return backlog


def local_time(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M}"


def _times(paths: list[Path]) -> list[str]:
    times = []
    for path in paths:
        with suppress(FileNotFoundError):
            times.append(iso_time(path.stat().st_mtime))
    return times
