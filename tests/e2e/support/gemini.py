import json

from tests.e2e.support.assistant import MCP_SERVER, Assistant, update_json
from tests.support.scripted_model import Call

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Assistant):
    program = "gemini"
    folder_name = ".gemini"

    def __init__(self, laptop):
        super().__init__(laptop)
        update_json(self.folder / "settings.json", SETTINGS)
        update_json(self.folder / "trustedFolders.json", {str(laptop.repo): "TRUST_FOLDER"})

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def read(self, path):
        return Call("read_file", {"file_path": self._absolute(path)})

    def edit(self, path, old, new):
        change = {"instruction": "Edit the file", "old_string": old, "new_string": new}
        return Call("replace", {"file_path": self._absolute(path), **change})

    def mcp(self, tool, /, **arguments):
        return Call(f"mcp_{MCP_SERVER}_{tool}", arguments)

    def _run_turn(self, model_url, prompt, resume, options):
        result = self.laptop.run(
            self.executable,
            *("-p", prompt, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"),
            *("--output-format", "json"),
            *(("--resume", resume) if resume else ()),
            *options,
            env={"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model_url},
        )
        return json.loads(result.stdout)["session_id"], result

    def _compact(self, model_url, session_id):
        """/compress needs a terminal, so this adds a turn with the automatic threshold lowered."""
        path = self.folder / "settings.json"
        original = path.read_bytes()
        update_json(path, {"model": {"compressionThreshold": 1e-6}})
        try:
            self._run_turn(model_url, "Go on.", session_id, ())
        finally:
            path.write_bytes(original)
