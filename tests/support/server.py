"""A real `backscroll-server up`, for end-to-end tests and benchmarks."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from backend.standalone.home import Home
from tests.support.environment import clean_environment
from tests.support.waiting import eventually

PATIENCE_SECONDS = 400


class Server:
    def __init__(self, root, **variables):
        self.home = Home(Path(root).resolve() / "server")
        self.env = clean_environment(root) | {"BACKSCROLL_SERVER_HOME": str(self.home.path)}
        self.env |= variables
        self.url = None

    def manage(self, *arguments, check=True, **variables):
        """Runs `backscroll-server`, and returns the finished process."""
        done = subprocess.run(
            [sys.executable, "-m", "backend.manage", *map(str, arguments)],
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert not (check and done.returncode), f"{arguments} failed:\n{done.stdout}{done.stderr}"
        return done

    def up(self, port=None):
        """On a free port, then on the same one. Returns what `up` printed."""
        port = port or (None if self.url else 0)
        printed = self.manage("up", "--detach", *([] if port is None else ["--port", port])).stdout
        self.url = f"http://127.0.0.1:{self.home.read('address')['port']}"
        return printed

    def down(self):
        self.manage("down")

    def adduser(self, email, org, role=None, team=None):
        """Returns the member's API key."""
        options = [*(["--role", role] if role else []), *(["--team", team] if team else [])]
        return self.manage("adduser", email, "--org", org, *options).stdout.splitlines()[-1]

    def sign_in_link(self, email):
        return re.search(r"http\S+", self.manage("signin", email).stdout)[0]

    def api(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        base = f"{self.url}/api/v1"
        return httpx.Client(base_url=base, headers=headers, timeout=120, trust_env=False)

    def pid(self, service):
        """Of web, worker, slow-worker, beat, postgres, valkey or seaweedfs."""
        return self.home.read("run/pids")[service]

    def kill(self, service):
        """Kills a service outright, and returns when the supervisor has started another."""
        os.kill(pid := self.pid(service), signal.SIGKILL)
        eventually(lambda: self.pid(service) != pid, f"{service} to be restarted")

    def logs(self, *services):
        files = [self.home.log(name) for name in services or ("web", "worker", "slow-worker")]
        return "".join(file.read_text(errors="replace") for file in files if file.exists())


@contextlib.contextmanager
def running_server(start=True, **variables):
    """Yields a server with a data folder of its own; `variables` are its settings."""
    with tempfile.TemporaryDirectory(prefix="backscroll-server-") as root:
        server = Server(root, **variables)
        try:
            if start:
                server.up()
            yield server
        finally:
            server.down()
