import json

from tests.e2e.support.assistant import MCP_PATIENCE_SECONDS, MCP_SERVER, Assistant
from tests.support.scripted_model import Call


class ClaudeCode(Assistant):
    """`allowed` holds the permission rules; a test may narrow it."""

    program = "claude"
    folder_name = ".claude"

    def __init__(self, laptop):
        super().__init__(laptop)
        self.allowed = ["Bash", "Read", "Edit", "Write", f"mcp__{MCP_SERVER}"]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def read(self, path):
        return Call("Read", {"file_path": self._absolute(path)})

    def edit(self, path, old, new):
        return Call(
            "Edit", {"file_path": self._absolute(path), "old_string": old, "new_string": new}
        )

    def mcp(self, tool, /, **arguments):
        return Call(f"mcp__{MCP_SERVER}__{tool}", arguments)

    def _run_turn(self, model_url, prompt, resume, options):
        result = self.laptop.run(
            self.executable,
            *("-p", prompt, "--output-format", "json"),
            *("--settings", json.dumps({"permissions": {"allow": self.allowed}})),
            *(("--resume", resume) if resume else ()),
            *options,
            env={
                "ANTHROPIC_BASE_URL": model_url,
                "ANTHROPIC_API_KEY": "dummy",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_TMPDIR": str(self.laptop.tmp),
                "DISABLE_AUTOUPDATER": "1",
                "DISABLE_ERROR_REPORTING": "1",
                "DISABLE_TELEMETRY": "1",
                # Without this, the first turn races the MCP server's start.
                "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": str(MCP_PATIENCE_SECONDS * 1000),
                "MCP_TIMEOUT": str(MCP_PATIENCE_SECONDS * 1000),
            },
        )
        return json.loads(result.stdout)["session_id"], result
