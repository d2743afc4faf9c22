"""Runs an assistant once, with no tools, where nothing captures it."""

import os
import shutil
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hooks_installer.account.home import home, write_atomically
from hooks_installer.capture.project import PROJECT_FILE
from hooks_installer.errors import BackscrollError

TIMEOUT_SECONDS = 240
ANSWER_MAX_BYTES = 100_000
# They would make the program take itself for a part of the session that has just ended.
_SESSION_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR"),
    *("CODEX_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID"),
)
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "multi_agent", "view_image", "image_generation", "sleep_tool"),
    *("goals", "apps", "plugins", "browser_use", "computer_use", "hooks", "code_mode_host"),
)


class ProgramFailed(BackscrollError):
    pass


def _claude() -> list[str]:
    return [
        *("--print", "--tools=", "--strict-mcp-config", "--no-session-persistence"),
        *("--disable-slash-commands", '--settings={"disableAllHooks":true}'),
    ]


def _codex() -> list[str]:
    """No setting removes `apply_patch`, so the read-only sandbox refuses it."""
    settings = [f"features.{name}=false" for name in _CODEX_FEATURES]
    settings += [f"mcp_servers.{name}.enabled=false" for name in _codex_servers()]
    settings += ['web_search="disabled"', 'approval_policy="never"', "agents.enabled=false"]
    return [
        *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
        *(f"--config={setting}" for setting in settings),
    ]


def _codex_servers() -> list[str]:
    """Codex can switch its MCP servers off only one by one."""
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return list(tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", ()))
    except FileNotFoundError:
        return []
    except ValueError as error:
        raise BackscrollError(f"Cannot read {config}: {error}.") from error


def _copilot() -> list[str]:
    # An empty list of available tools would mean all of them.
    return [
        *("--silent", "--available-tools=none", "--disable-builtin-mcps"),
        *("--no-custom-instructions", "--no-ask-user"),
    ]


_ARGUMENTS: dict[str, Callable[[], list[str]]] = {
    "claude-process": _claude,
    "codex-process": _codex,
    "copilot-process": _copilot,
}


def command_for(provider: str, model: str) -> list[str]:
    if provider not in _ARGUMENTS:
        raise BackscrollError(
            f"This organization's summarizer is {provider}, which needs no laptop. "
            f"An admin can choose one of {', '.join(_ARGUMENTS)}."
        )
    name = provider.removesuffix("-process")
    if not (program := shutil.which(name)):
        raise BackscrollError(f"The summarizer is {provider}, but `{name}` is not on PATH.")
    return [program, *_ARGUMENTS[provider](), *([f"--model={model}"] if model else [])]


def run(command: list[str], prompt: str) -> str:
    """Files, not pipes: a child that the program leaves behind would hold a pipe open."""
    # Copilot keeps a transcript whatever it is told; the project file keeps `sync` away from it.
    folder = home() / "summarizer"
    write_atomically(folder / PROJECT_FILE, b"capture = false\n")
    environment = {k: v for k, v in os.environ.items() if k not in _SESSION_VARIABLES}
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
        tempfile.TemporaryFile() as complaints,
    ):
        given.write(prompt.encode())
        given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=printed,
            stderr=complaints,
            cwd=folder,
            env=environment | {"BACKSCROLL_ENABLED": "false", "PWD": str(folder)},
            start_new_session=True,
        )
        try:
            status = process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise ProgramFailed(f"It gave no answer in {TIMEOUT_SECONDS} seconds.") from None
        finally:
            _end(process)
        printed.seek(0)
        complaints.seek(0)
        answer = printed.read(ANSWER_MAX_BYTES).decode(errors="replace")
        if status:
            said = complaints.read(ANSWER_MAX_BYTES).decode(errors="replace").strip() or answer
            raise ProgramFailed(f"It exited with {status}: {said.strip()[-300:]}")
    if "\x00" in answer:
        raise ProgramFailed("It printed something that is not text.")
    return answer


def _end(process: "subprocess.Popen[bytes]") -> None:
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
