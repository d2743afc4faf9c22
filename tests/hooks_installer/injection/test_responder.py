"""Real hooks and real sockets, in front of this process's Django."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from backend.archive.models import Session
from backend.transcripts.writers import ClaudeTranscript
from hooks_installer import hook
from hooks_installer.injection import state
from tests.support.cast import run_pipeline, share
from tests.support.environment import clean_environment
from tests.support.machine import events, write
from tests.support.secrets import made_up_secrets

LESSON = "The staging database must be migrated with --fake-initial."
PROMPT = "How do I migrate the staging database?"


class Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.asked.append(json.loads(body))
        url, headers = f"http://localhost{self.path}", dict(self.headers)
        answer = self.server.deliver(httpx.Request("POST", url, headers=headers, content=body))
        # In two chunks, as a proxy might send it.
        chunks = (answer.content[:9], answer.content[9:], b"")
        self.wfile.write(
            b"HTTP/1.1 %d X\r\nTransfer-Encoding: chunked\r\n\r\n" % answer.status_code
        )
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks))


@pytest.fixture
def relay(machine, owner, monkeypatch):
    owner.post("memories", text=LESSON)
    responder = ("hooks_installer.injection.responder",)
    monkeypatch.setattr(
        hook, "RESPONDERS", dict.fromkeys(("start", "prompt", "compact"), responder)
    )
    monkeypatch.setattr(state, "FIRST_PAUSE_SECONDS", state.PAUSE_MAX_SECONDS)
    monkeypatch.setenv("BACKSCROLL_INJECT_WAIT_SECONDS", "50")
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.asked, server.deliver = [], machine.network.deliver
        monkeypatch.setenv("BACKSCROLL_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def fire(machine):
    def fire(event, session_id="one", client="claude-code", **fields):
        fields = {"session_id": session_id, "cwd": str(machine.project)} | fields
        return machine.hook(client, event, **fields)

    return fire


def test_each_part_comes_when_it_should_and_only_once(relay, fire, machine):
    first = json.loads(fire("SessionStart"))["hookSpecificOutput"]["additionalContext"]
    assert LESSON in first and "lcm_store" in first
    assert fire("SessionStart", source="resume") == ""
    assert LESSON in fire("UserPromptSubmit", prompt=PROMPT)
    assert fire("UserPromptSubmit", prompt=PROMPT) == ""
    fire("PreCompact")
    again = fire("SessionStart", source="compact")
    assert LESSON in again and "lcm_store" not in again
    assert fire("UserPromptSubmit", prompt=PROMPT) == ""
    assert fire("UserPromptSubmit", "two", prompt=f"<task-notification>{PROMPT}") == ""

    fire("preCompact", client="copilot-cli")
    assert "## Memories" in fire("userPromptSubmitted", client="copilot-cli", prompt="ok")
    assert LESSON in json.loads(fire("sessionStart", client="cursor"))["additional_context"]
    assert machine.log == ""


def test_a_phantom_session_takes_nothing_from_the_real_one(relay, fire, machine, owner, teammate):
    transcript = ClaudeTranscript(cwd=str(machine.project))
    phantom = fire("SessionStart", "phantom", transcript_path=str(machine.project / "never.jsonl"))
    assert LESSON in phantom and fire("SessionStart", transcript.session_id) == phantom
    machine.turn(transcript.user("Hello").assistant("Hi"))
    run_pipeline()
    session = Session.objects.get()

    share(session)
    own, theirs = (one.browser().get(f"/sessions/{session.id}").text for one in (owner, teammate))
    assert own.count("--fake-initial") == 1 and "Injected: about" in own
    assert "--fake-initial" not in theirs + json.dumps(teammate.transfer(session.id))


@pytest.mark.parametrize("scopes", [[(), ("--project",)], [("--project",), ()]])
def test_hooks_of_both_the_user_and_the_project_answer_and_record_once(relay, machine, scopes):
    chat = ClaudeTranscript(cwd=str(machine.project)).user("Hello")
    path = str(machine.save(chat))
    payload = {"session_id": chat.session_id, "transcript_path": path, "cwd": chat.cwd}
    for _ in range(2):
        first, second = (machine.hook("claude-code", "SessionStart", *s, **payload) for s in scopes)
        assert LESSON in first and second == ""
    assert events(chat.session_id) == ["SessionStart", "Injected"] * 2


def test_each_part_can_be_switched_off(relay, fire, machine, monkeypatch):
    chosen = machine.command("inject", "--no-restore", "--no-hints", "--json")
    assert chosen == {"restore": False, "instruction": True, "hints": False}
    block = fire("SessionStart")
    assert "lcm_store" in block and LESSON not in block
    assert fire("UserPromptSubmit", prompt=PROMPT) == ""
    monkeypatch.setenv("BACKSCROLL_INJECT", "hints")
    assert fire("SessionStart", "two") == "" and len(relay.asked) == 1
    assert LESSON in fire("UserPromptSubmit", prompt=PROMPT)


def test_no_secret_and_nothing_from_an_excluded_folder_leaves(relay, fire, machine, tmp_path):
    text, secret = made_up_secrets()[0]
    write(machine.project / ".env", "DB_PASSWORD=plum-Tree-4471\n")
    write(machine.home / "policy.json", {"redaction_patterns": [r"ACME-\d+"]})
    fire("UserPromptSubmit", prompt=f"{text} plum-Tree-4471 ACME-99 \0\ud800" + " word" * 9000)
    (asked,) = relay.asked
    assert not any(each in asked["prompt"] for each in (secret, "plum-Tree", "ACME-99"))

    private = write(tmp_path / "private/.backscroll.toml", "capture = false").parent
    assert fire("SessionStart", "two", cwd=str(private)) == ""
    assert fire("UserPromptSubmit", "two", prompt=PROMPT) == ""  # It has moved, but has seen that.
    assert fire("UserPromptSubmit", "three", cwd=str(private), prompt=PROMPT) == ""
    assert len(relay.asked) == 1


def test_a_failing_server_is_left_alone_for_a_while(relay, fire, machine):
    relay.deliver = lambda request: httpx.Response(503, text="Down for maintenance")
    assert fire("UserPromptSubmit", prompt=PROMPT) == fire("SessionStart") == ""
    assert len(relay.asked) == 1

    relay.deliver = machine.network.deliver
    for pause in machine.home.glob("injection/state/pause-*"):
        pause.write_text("2 1")  # It ended long ago.
    assert LESSON in fire("UserPromptSubmit", prompt=PROMPT)


def test_a_silent_server_is_given_up_on_and_the_pause_imports_nothing(tmp_path):
    script = """
import sys
from hooks_installer.injection import responder, state
from hooks_installer.inline.call import HookCall
state.FIRST_PAUSE_SECONDS = state.PAUSE_MAX_SECONDS
call = HookCall("codex", "UserPromptSubmit", {"session_id": "s", "prompt": "Deploy to staging"})
responder.respond(call)
heavy = {"httpx", "ssl", "msgspec", "hooks_installer.clients"}
print(call.contexts, sorted(heavy & set(sys.modules)))
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = clean_environment(tmp_path) | {"BACKSCROLL_URL": url, "BACKSCROLL_API_KEY": "key"}
        printed = [
            subprocess.check_output(
                [sys.executable, "-c", script], env=env, cwd=tmp_path, text=True
            )
            for _ in range(3)
        ]
    assert printed == ["[] ['msgspec']\n", "[] ['msgspec']\n", "[] []\n"]
