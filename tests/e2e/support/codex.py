import contextlib
import itertools
import json
import shlex

import tomlkit

from tests.e2e.support.assistant import MCP_PATIENCE_SECONDS, MCP_SERVER, Assistant, scripted_model
from tests.e2e.support.laptop import COMMAND_PATIENCE_SECONDS
from tests.support.scripted_model import Call

ENVIRONMENT = {"SCRIPTED_MODEL_KEY": "dummy"}
SETTINGS = {
    "model_provider": "scripted",
    "model_providers.scripted.name": "scripted",
    "model_providers.scripted.env_key": "SCRIPTED_MODEL_KEY",
    "model_providers.scripted.wire_api": "responses",
    "approval_policy": "never",
    "sandbox_mode": "workspace-write",
    # The throwaway HOME is under /tmp, and a real one is not writable from the sandbox.
    "sandbox_workspace_write.exclude_slash_tmp": True,
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "features.plugins": False,
    "features.apps": False,
}
PATIENCE_MS = COMMAND_PATIENCE_SECONDS * 1000


class Codex(Assistant):
    """Codex with its default model, which calls tools from JavaScript ("code mode").

    `settings` override config.toml on the command line; a test may change them.
    """

    program = "codex"
    folder_name = ".codex"

    def __init__(self, laptop):
        super().__init__(laptop)
        self.settings = dict(SETTINGS)
        self.config_path = self.folder / "config.toml"
        self.config_path.touch()

    def shell(self, command):
        return self._call("exec_command", {"cmd": command, "yield_time_ms": PATIENCE_MS})

    def read(self, path):
        return self.shell(f"cat {shlex.quote(str(path))}")

    def edit(self, path, old, new):
        lines = [
            *("*** Begin Patch", f"*** Update File: {path}", "@@"),
            *(f"-{line}" for line in old.splitlines()),
            *(f"+{line}" for line in new.splitlines()),
            "*** End Patch\n",
        ]
        return self._call("apply_patch", "\n".join(lines))

    def mcp(self, tool, /, **arguments):
        return self._call(tool, arguments, f"mcp__{MCP_SERVER}")

    def trust_hooks(self):
        with scripted_model() as model, self._app_server(model.url) as server:
            listing = server.call("hooks/list", cwds=[str(self.laptop.repo)])
        hooks = [hook for folder in listing["data"] for hook in folder["hooks"]]
        assert hooks, f"Codex found no hooks to trust: {listing}"
        config = self._config()
        state = config.setdefault("hooks", {}).setdefault("state", {})
        for hook in hooks:
            state[hook["key"]] = {"trusted_hash": hook["currentHash"]}
        self.config_path.write_text(tomlkit.dumps(config))

    def _call(self, tool, arguments, namespace=None):
        name = f"{namespace}__{tool}" if namespace else tool
        pragma = f"// @exec: {json.dumps({'yield_time_ms': PATIENCE_MS})}"
        return Call("exec", f"{pragma}\ntext(await tools.{name}({json.dumps(arguments)}))")

    def _config(self):
        return tomlkit.parse(self.config_path.read_text())

    def _command(self, model_url):
        settings = self.settings | {"model_providers.scripted.base_url": f"{model_url}/v1"}
        if MCP_SERVER in self._config().get("mcp_servers", {}):
            # Unless it is required, the first turn races the server's start.
            settings[f"mcp_servers.{MCP_SERVER}.required"] = True
            settings[f"mcp_servers.{MCP_SERVER}.startup_timeout_sec"] = MCP_PATIENCE_SECONDS
            settings[f"mcp_servers.{MCP_SERVER}.default_tools_approval_mode"] = "approve"
        overrides = (f"--config={key}={json.dumps(value)}" for key, value in settings.items())
        return [self.executable, *overrides]

    def _run_turn(self, model_url, prompt, resume, options):
        result = self.laptop.run(
            *self._command(model_url),
            *("exec", "--json", *options),
            *(("resume", resume) if resume else ()),
            prompt,
            env=ENVIRONMENT,
        )
        return json.loads(result.stdout.partition("\n")[0])["thread_id"], result

    def _compact(self, model_url, session_id):
        with self._app_server(model_url) as server:
            server.call("thread/resume", threadId=session_id)
            server.call("thread/compact/start", threadId=session_id)
            server.wait_for("method", "turn/completed")

    @contextlib.contextmanager
    def _app_server(self, model_url):
        command = [*self._command(model_url), "app-server"]
        with self.laptop.start(*command, env=ENVIRONMENT, stderr=None) as process:
            server = _AppServer(process)
            server.call("initialize", clientInfo={"name": "backscroll-tests", "version": "1"})
            server.send(method="initialized")
            yield server
            process.communicate(timeout=COMMAND_PATIENCE_SECONDS)


class CodexFunctionCalls(Codex):
    """Codex with the one bundled model that makes plain function calls."""

    def __init__(self, laptop):
        super().__init__(laptop)
        self.settings["model"] = "gpt-5.5"

    def _call(self, tool, arguments, namespace=None):
        return Call(tool, arguments, namespace)


class _AppServer:
    """JSON-RPC with `codex app-server`, one message a line."""

    def __init__(self, process):
        self._process = process
        self._ids = itertools.count(1)
        self._received = []

    def send(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def call(self, method, **params):
        request_id = next(self._ids)
        self.send(id=request_id, method=method, params=params)
        response = self.wait_for("id", request_id)
        assert "result" in response, f"Codex refused {method}: {response}"
        return response["result"]

    def wait_for(self, key, value):
        # A notification may overtake the response to the call that caused it.
        while not (found := [message for message in self._received if message.get(key) == value]):
            line = self._process.stdout.readline()
            assert line, f"Codex's app-server ended before sending {key}={value}."
            self._received.append(json.loads(line))
        return found[0]
