"""Runs child processes, restarts those that die, and stops them in order."""

import contextlib
import ctypes
import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from backend.standalone.address import reserve_port
from backend.standalone.errors import StackError
from backend.standalone.home import Home

# Generous, because PostgreSQL may have to replay its log after a crash.
START_SECONDS = 300
STOP_SECONDS = 20
RESTART_PAUSE_MAX_SECONDS = 5
LOG_MAX_BYTES = 50 << 20
PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str]
    folder: Path
    user: pwd.struct_passwd | None = None
    niceness: int = 0
    stop_signal: signal.Signals = signal.SIGTERM
    descriptors: Sequence[int] = ()


@dataclass
class Child:
    service: Service
    process: subprocess.Popen[bytes]
    started: float
    pause: float = 0


class Supervisor(contextlib.AbstractContextManager["Supervisor"]):
    """Use it from the main thread: children die with the thread that started them."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._children: dict[str, Child] = {}
        self._afterwards = contextlib.ExitStack()
        # Children inherit this lock, so the stores of a killed supervisor finish before ours start.
        self._lineage = home.lock("children", wait_seconds=START_SECONDS)

    def __exit__(self, *_: object) -> None:
        with self._lineage, self._afterwards:
            self.stop(*self._children)

    def reserve_port(self) -> int:
        return reserve_port(self._afterwards)

    def start(self, service: Service, pause: float = 0) -> None:
        self._children[service.name] = Child(service, self._spawn(service), time.monotonic(), pause)
        self._publish()

    def run(self, step: Service) -> str:
        """Runs a one-time step to its end, and returns what it printed."""
        self.home.log(step.name).write_bytes(b"")
        process = self._spawn(step, capture=True)
        try:
            output, _ = process.communicate()
            if process.returncode:
                raise self._failure(step.name, "failed")
            return output.decode()
        finally:
            _kill_group(process)

    def wait_until(self, name: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self._children[name].process.poll() is not None:
                raise self._failure(name, "stopped while starting")
            if time.monotonic() > deadline:
                raise self._failure(name, f"was not ready after {START_SECONDS} s")
            time.sleep(0.05)

    def tend(self) -> list[str]:
        """Restarts the children that died, and returns their names. Call it often."""
        restarted = []
        for name, child in list(self._children.items()):
            self._trim_log(name)
            age = time.monotonic() - child.started
            if child.process.poll() is None or age < child.pause:
                continue
            _kill_group(child.process)
            crashing = age < 2 * RESTART_PAUSE_MAX_SECONDS
            pause = min(child.pause + 1, RESTART_PAUSE_MAX_SECONDS) if crashing else 0
            self.start(child.service, pause)
            restarted.append(name)
        return restarted

    def stop(self, *names: str) -> None:
        children = [self._children.pop(name) for name in names if name in self._children]
        for child in children:
            child.process.send_signal(child.service.stop_signal)
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(deadline - time.monotonic())
            _kill_group(child.process)
        if children:
            self._publish()

    def _spawn(self, service: Service, capture: bool = False) -> subprocess.Popen[bytes]:
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

        def prepare() -> None:
            os.nice(service.niceness)
            if prctl:  # A supervisor that is killed must leave no orphan holding the data.
                prctl(PR_SET_PDEATHSIG, int(service.stop_signal))

        user = service.user
        with self.home.log(service.name).open("ab") as log:
            return subprocess.Popen(
                service.command,
                env=service.environment,
                cwd=service.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if capture else log,
                stderr=log,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
                umask=0o077,
                pass_fds=[self._lineage.fileno(), *service.descriptors],
                # Not a new session: Linux would schedule that apart, and niceness would be void.
                process_group=0,
                preexec_fn=prepare,
            )

    def _publish(self) -> None:
        pids = {name: child.process.pid for name, child in self._children.items()}
        with contextlib.suppress(OSError):  # A full disk must not end the supervision.
            self.home.write("run/pids", pids)

    def _trim_log(self, name: str) -> None:
        log = self.home.path / "logs" / f"{name}.log"
        with contextlib.suppress(OSError):
            if log.stat().st_size > LOG_MAX_BYTES:
                log.with_suffix(".log.1").write_bytes(log.read_bytes())
                os.truncate(log, 0)

    def _failure(self, name: str, what: str) -> StackError:
        log = self.home.log(name)
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
        return StackError(f"{name} {what}. The end of {log}:\n{ending}")


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
