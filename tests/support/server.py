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

from backend.standalone.address import reserve_port
from backend.standalone.home import Home
from tests.support.environment import clean_environment
from tests.support.waiting import eventually

PATIENCE_SECONDS = 400


def api_client(url, key, **options):
    options |= {"headers": {"Authorization": f"Bearer {key}"}, "timeout": 120, "trust_env": False}
    return httpx.Client(base_url=f"{url}/api/v1", **options)


class Server:
    def __init__(self, root, port, **variables):
        self.home = Home(Path(root).resolve() / "server")
        self.env = clean_environment(root) | {"BACKSCROLL_SERVER_HOME": str(self.home.path)}
        self.env |= variables
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.program = Path(sys.executable).with_name("backscroll-server")

    def manage(self, *arguments, check=True, **variables):
        """Runs `backscroll-server`, and returns the finished process."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert not (check and done.returncode), f"{arguments} failed:\n{done.stdout}{done.stderr}"
        return done

    def up(self):
        """Returns what `up` printed."""
        return self.manage("up", "--detach", "--port", self.port).stdout

    def down(self):
        self.manage("down")

    def adduser(self, email, org, role=None, team=None):
        """Returns the member's API key."""
        options = [*(["--role", role] if role else []), *(["--team", team] if team else [])]
        return self.manage("adduser", email, "--org", org, *options).stdout.splitlines()[-1]

    def sign_in_link(self, email):
        return re.search(r"http\S+", self.manage("signin", email).stdout)[0]

    def api(self, key):
        return api_client(self.url, key)

    def pid(self, service):
        """Of web, worker, slow-worker, beat, postgres, valkey or seaweedfs."""
        return self.home.read("run/pids")[service]

    def supervisor_pid(self):
        return self.home.read("run/status")["pid"]

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/readyz", timeout=60, trust_env=False).is_success
        except httpx.TransportError:
            return False

    def kill(self, service):
        """Kills a service outright, and returns when the supervisor has started another."""
        os.kill(pid := self.pid(service), signal.SIGKILL)
        eventually(lambda: self.pid(service) != pid, f"{service} to be restarted")

    def logs(self, *services):
        files = [self.home.log(name) for name in services or ("web", "worker", "slow-worker")]
        return "".join(file.read_text(errors="replace") for file in files if file.exists())


@contextlib.contextmanager
def running_server(start=True, port=None, **variables):
    """Yields a server with a data folder of its own; `variables` are its settings."""
    with contextlib.ExitStack() as lifetime:
        root = lifetime.enter_context(tempfile.TemporaryDirectory(prefix="backscroll-server-"))
        server = Server(root, port or reserve_port(lifetime), **variables)
        try:
            if start:
                server.up()
            yield server
        finally:
            server.down()
