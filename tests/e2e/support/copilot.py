import fcntl
from uuid import uuid4

from tests.e2e.support.assistant import MCP_SERVER, Assistant
from tests.e2e.support.laptop import COMMAND_PATIENCE_SECONDS
from tests.e2e.support.prepare import prefix_of
from tests.support.scripted_model import Call

ENVIRONMENT = {
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_MODEL": "claude-sonnet-4.5",
    "COPILOT_OFFLINE": "true",
    "COPILOT_PROVIDER_API_KEY": "dummy",
}


class Copilot(Assistant):
    program = "copilot"
    folder_name = ".copilot"

    def __init__(self, laptop):
        super().__init__(laptop)
        # Copilot unpacks 235 MB of itself when it first runs. Laptops share one copy.
        prefix = prefix_of(self.program)
        self._environment = ENVIRONMENT | {"COPILOT_PKG_CACHE_HOME": str(prefix / "unpacked")}
        with (prefix / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            laptop.run(self.executable, "--help", env=self._environment)

    def shell(self, command):
        waiting = {"initial_wait": COMMAND_PATIENCE_SECONDS}
        return Call("bash", {"command": command, "description": "Run a command", **waiting})

    def read(self, path):
        return Call("view", {"path": self._absolute(path)})

    def edit(self, path, old, new):
        return Call("edit", {"path": self._absolute(path), "old_str": old, "new_str": new})

    def mcp(self, tool, /, **arguments):
        return Call(f"{MCP_SERVER}-{tool}", arguments)

    def _run_turn(self, model_url, prompt, resume, options):
        session_id = resume or str(uuid4())
        return session_id, self.laptop.run(
            self.executable,
            *("-p", prompt, "--allow-all-tools", "--disable-client-telemetry", "-s"),
            *("--resume" if resume else "--session-id", session_id),
            *options,
            env=self._environment | {"COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1"},
        )
