"""Real assistants and real hook processes, against a real server."""

import json
import re
import shlex
import socket
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import pytest

from backend.transcripts.writers import ClaudeTranscript
from tests.e2e.support.claude_code import ClaudeCode
from tests.e2e.support.codex import Codex, CodexFunctionCalls
from tests.e2e.support.copilot import Copilot
from tests.e2e.support.gemini import Gemini
from tests.support.machine import write
from tests.support.secrets import made_up_secrets
from tests.support.waiting import PATIENCE_SECONDS, eventually

OLD, NEW = "    return a - b", "    return a + b"


@pytest.fixture
def api(server, laptop):
    name = uuid4().hex
    key = server.adduser(f"{name}@example.com", name)
    laptop.run("backscroll", "login", "--url", server.url, "--key", "-", input=key)
    with server.api(key) as api:
        yield api


def install(laptop, *assistants):
    laptop.run("backscroll-hooks-install")
    for assistant in assistants:
        assistant.trust_hooks()


def fix_add(assistant):
    steps = [assistant.read("calc.py"), assistant.edit("calc.py", OLD, NEW)]
    secret_in_passing = f"Fix the marmalade subtraction bug. {made_up_secrets()[0][0]}"
    return assistant.ask(secret_in_passing, [*steps, "The quokka is fixed."])


def found_by(api, query):
    def search():
        return api.post("/search", json={"query": f'"{query}"'}).json()["sessions"]

    return eventually(search, f"{query!r} to be searchable")


def field(name, result):
    """From a tool's result as the model saw it, however many times it was escaped."""
    return re.search(rf'{name}[\\"]*:\s*[\\"]*([^\\",}}]+)', result)[1]


def texts(api, source_id):
    answer = api.get(f"/sessions/{source_id}/transfer")
    return [entry.get("text") for entry in answer.json()["entries"]] if answer.is_success else []


@pytest.mark.parametrize(
    ("first", "second"), [(ClaudeCode, Codex), (CodexFunctionCalls, ClaudeCode)]
)
def test_one_assistant_finds_and_transfers_what_another_did(laptop, api, first, second):
    author, reader = first(laptop), second(laptop)
    install(laptop, author, reader)
    work = fix_add(author)
    assert NEW in (laptop.repo / "calc.py").read_text()
    found_by(api, "quokka is fixed")

    def transfer(request):
        row = next(row for row in request.tool_results[-1].split("{") if work.session_id in row)
        return reader.mcp("transfer_session", session_id=field("session_id", row))

    def read_artifact(request):
        path = shlex.quote(field("artifact_path", request.tool_results[-1]))
        return reader.shell(f"grep -o -e 'The quokka is fixed' -e '+{NEW}' {path}")

    search = reader.mcp("search_sessions", query="marmalade subtraction")
    turn = reader.ask("What was done before?", [search, transfer, read_artifact])

    rows, transferred, excerpt = turn.tool_results
    assert "marmalade" in rows and "git.example.com/acme/calculator" in rows
    assert field("complete", transferred) == "true"
    assert "The quokka is fixed" in excerpt and f"+{NEW}" in excerpt
    artifact = Path(field("artifact_path", transferred)).read_text()
    assert json.loads(artifact)["session"]["source_id"] == work.session_id
    assert made_up_secrets()[0][1] not in artifact and "[REDACTED:" in artifact


@pytest.mark.parametrize("driver", [Copilot, Gemini])
def test_an_assistant_is_captured_searches_and_is_known_to_our_tools(laptop, api, driver):
    assistant = driver(laptop)
    install(laptop, assistant)
    work = fix_add(assistant)
    (row,) = found_by(api, "quokka is fixed")
    assert (row["source_id"], row["client"]) == (work.session_id, f"{assistant.program}-cli")

    def hand_off(request):
        def is_written():
            return any(b"pangolin" in p.read_bytes() for p in assistant.folder.rglob("*.jsonl"))

        eventually(is_written, "the prompt to reach the transcript")
        return assistant.mcp("handoff")

    calls = [assistant.mcp("search_by_filename", file_path="calc.py"), hand_off]
    rows, handoff = assistant.ask("Now for the pangolin", calls).tool_results
    assert work.session_id in rows
    assert "handoff_document" in handoff and "pangolin" in handoff


def test_hooks_at_once_and_a_killed_uploader_leave_every_record_there_once(laptop, api):
    chat = ClaudeTranscript(cwd=str(laptop.repo)).user("One")
    path = laptop.home / "chat.jsonl"
    payload = json.dumps({"session_id": chat.session_id, "transcript_path": str(path)})
    hook, foreground = (
        ("backscroll-hook", "claude-code", "Stop"),
        {"BACKSCROLL_UPLOAD": "foreground"},
    )

    # It is killed only once it has connected, to a server that will never answer.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE_SECONDS)
        address = {"BACKSCROLL_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        write(path, chat.to_bytes())
        with laptop.start(*hook, env=foreground | address) as uploader:
            uploader.stdin.write(payload)
            uploader.stdin.close()
            with silent.accept()[0]:
                uploader.kill()
                uploader.wait()

    write(path, chat.assistant("Two").to_bytes())
    with ExitStack() as running:
        hooks = [running.enter_context(laptop.start(*hook, env=foreground)) for _ in range(3)]
        for process in hooks:
            process.stdin.write(payload)
            process.stdin.close()
        assert [process.wait() for process in hooks] == [0] * 3
    assert eventually(lambda: texts(api, chat.session_id), "the session") == ["One", "Two"]
    assert json.loads(laptop.run("backscroll", "status", "--json").stdout)["waiting"] == []
