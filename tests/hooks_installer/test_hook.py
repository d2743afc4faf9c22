"""The hook as a real process: it never disturbs or holds up its assistant."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from backend.transcripts.writers import ClaudeTranscript
from hooks_installer import hook
from hooks_installer.capture.parcel import Parcel
from hooks_installer.inline import presence
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.locks import FileLock
from tests.support.environment import clean_environment
from tests.support.machine import write
from tests.support.waiting import PATIENCE_SECONDS, eventually

PROGRAM = """
from hooks_installer import hook
hook.TURN_PATIENCE_SECONDS = 600
hook.main()
"""


class Hooks:
    """Runs hooks against a server that accepts connections and never answers."""

    def __init__(self, folder):
        self.home = folder / "own"
        self.server = socket.create_server(("127.0.0.1", 0))
        self.server.settimeout(PATIENCE_SECONDS)
        self.env = clean_environment(folder) | {
            "BACKSCROLL_HOME": str(self.home),
            "BACKSCROLL_URL": f"http://127.0.0.1:{self.server.getsockname()[1]}",
            "BACKSCROLL_API_KEY": "made-up",
        }
        # Every child inherits this pipe, so it closes when the last of them has gone.
        self._alive, self._shared = os.pipe()

    def run(self, *arguments, payload=b"", program=PROGRAM, **variables):
        """Like some clients, it kills the hook's process group once the hook has exited."""
        with subprocess.Popen(
            [sys.executable, "-c", program, *arguments],
            env=self.env | variables,
            cwd=self.home.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[self._shared],
            start_new_session=True,
        ) as process:
            process.stdin.write(payload)
            process.stdin.close()
            printed = process.stdout.read() + process.stderr.read()
            # Waiting without reaping keeps the group's id ours.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, printed

    def wait_for_children(self):
        self.server.close()
        os.close(self._shared)
        assert os.read(self._alive, 1) == b""
        os.close(self._alive)

    def spooled(self):
        return b"".join(Parcel.read(path).data for path in self.home.glob("spool/*/*/*.parcel"))


@pytest.fixture
def hooks(tmp_path):
    hooks = Hooks(tmp_path)
    yield hooks
    hooks.wait_for_children()


@pytest.fixture
def chat(tmp_path):
    return ClaudeTranscript(cwd=str(tmp_path)).user("Fix the cart")


def payload_of(chat):
    path = write(Path(chat.cwd) / "chat.jsonl", chat.to_bytes())
    fields = {"session_id": chat.session_id, "transcript_path": str(path), "cwd": chat.cwd}
    return json.dumps(fields).encode()


def test_it_returns_before_capture_and_its_child_outlives_it_and_the_transcript(hooks, chat):
    name = presence.file_name("claude-code", chat.session_id)
    with FileLock(hooks.home / presence.FOLDER / f"{name}.lock"):  # Holds the children back.
        payload = b"\xef\xbb\xbf" * 2 + payload_of(chat)
        for _ in range(5):
            assert hooks.run("claude-code", "PostToolUse", payload=payload) == (0, b"")
        assert hooks.spooled() == b""
        (Path(chat.cwd) / "chat.jsonl").unlink()
    with contextlib.ExitStack() as unanswered:
        request = b""
        while request != b"POST /api/v1/uploads":  # A late child may ask for `me` first.
            connection = unanswered.enter_context(hooks.server.accept()[0])
            request = connection.recv(20, socket.MSG_WAITALL)
        assert hooks.spooled() == chat.to_bytes()


@pytest.mark.parametrize(
    ("arguments", "payload"),
    [
        ((), b""),
        (("--unknown-flag",), b""),
        (("claude-code", "Stop"), b"\xff not JSON"),
        (("claude-code", "Stop"), b"[" * 50_000),
        (("cursor", "stop"), b'{"conversation_id": 7, "workspace_roots": 7}'),
        (("unknown-client", "Stop"), b'{"session_id": "../../s"}'),
    ],
    ids=range(6),
)
def test_whatever_it_is_given_it_exits_0_in_silence_and_logs_why(hooks, arguments, payload):
    assert hooks.run(*arguments, payload=payload) == (0, b"")
    eventually((hooks.home / "hook.log").exists, "the log")


def test_it_does_nothing_when_disabled_or_when_its_home_cannot_be_made(hooks, chat):
    arguments, payload = ("claude-code", "Stop"), payload_of(chat)
    assert hooks.run(*arguments, payload=payload, BACKSCROLL_ENABLED="false") == (0, b"")
    assert not hooks.home.exists()
    write(hooks.home, "A file is in the way")
    assert hooks.run(*arguments, payload=payload) == (0, b"")


def test_a_capture_hook_imports_next_to_nothing_before_it_returns(hooks, chat):
    program = """
import os, sys
before = set(sys.modules)
from hooks_installer import hook
hook._fork = lambda call: print(*set(sys.modules) - before, flush=True)
hook.main()
"""
    _, printed = hooks.run("claude-code", "Stop", payload=payload_of(chat), program=program)
    loaded = {name for name in printed.decode().split() if not name.startswith("hooks_installer")}
    assert b"inline.call" in printed and loaded <= {"_json", "binascii"}


def test_where_there_is_no_fork_a_second_process_captures(hooks, chat):
    hooks.server.close()
    program = """
import functools, os, subprocess
from hooks_installer import hook
del os.fork
subprocess.Popen = functools.partial(subprocess.Popen, close_fds=False, start_new_session=True)
hook.main()
"""
    done = hooks.run("claude-code", "PostToolUse", payload=payload_of(chat), program=program)
    assert done == (0, b"")
    assert eventually(hooks.spooled, "the capture") == chat.to_bytes()


def test_responders_share_one_reply_and_one_that_fails_spoils_nothing(monkeypatch, capsys):
    class Responder:
        def __init__(self, respond):
            self.respond = respond

    responders = {
        "first": lambda call: call.add_context("One"),
        "broken": lambda call: call.payload["private words"],
        "second": lambda call: call.add_context("Two"),
    }
    for name, respond in responders.items():
        monkeypatch.setitem(sys.modules, name, Responder(respond))
    monkeypatch.setattr(hook, "RESPONDERS", {"start": tuple(responders)})
    monkeypatch.setattr(HookCall, "wants_capture", False)
    hook.run(["claude-code", "SessionStart"], b'{"session_id": "s"}')
    hook.run(["claude-code", "SessionStart"], b'{"session_id": "s", "cursor_version": "3"}')

    assert json.loads(capsys.readouterr().out) == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "One\n\nTwo"}
    }
    log = (Path.home() / ".backscroll/hook.log").read_text()
    assert "KeyError" in log and "private words" not in log
