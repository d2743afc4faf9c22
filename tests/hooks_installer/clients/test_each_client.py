"""Each assistant's files and events, through its hooks and through `sync`."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from backend.archive.models import Session
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from hooks_installer.capture.scan import scan
from hooks_installer.clients import CLIENTS
from hooks_installer.clients.editors import user_folder
from hooks_installer.inline.call import HookCall
from tests.support.machine import events, held, write


def sessions():
    return set(Session.objects.values_list("client", "source_id", "agent_id"))


def texts(owner, source_id):
    return "\n".join(entry.get("text", "") for entry in owner.transfer(source_id)["entries"])


def copilot_log(session_id, prompt, **start):
    rows = [
        ("session.start", {"sessionId": session_id, **start}),
        ("user.message", {"content": prompt}),
    ]
    return [{"type": kind, "data": data, "id": kind} for kind, data in rows]


def assert_sync_adds_nothing(machine):
    machine.network.uploads.clear()
    report = machine.command("sync", "--json")
    assert report["unchanged"] == report["sessions"] > 0 and not machine.network.uploads
    assert [project["name"] for project in report["projects"]] == [str(machine.project)]
    assert not machine.log


def test_claude_code_brings_its_subagents_and_side_files_but_no_phantom(machine):
    chat = ClaudeTranscript(cwd=str(machine.project)).user("Fix the cart")
    agent = chat.subagent("Check the totals")
    never = machine.project / "never.jsonl"
    for event in ("SessionStart", "UserPromptSubmit", "SessionEnd"):
        machine.turn(chat, event, save=never, session_id="phantom")
    machine.turn(chat, "SessionStart", save=never)
    assert not sessions()

    write(machine.save(agent).with_suffix(".meta.json"), {"agentType": "Explore"})
    results = machine.save(chat).with_suffix("") / "tool-results"
    write(
        results / "copy.txt", ClaudeTranscript().user("A transcript that a tool printed").to_bytes()
    )
    (results / "link.txt").symlink_to(write(machine.project / "private.txt", "Not a result"))
    for event in ("PostToolUse", "PreCompact", "Stop", "SessionEnd"):
        machine.turn(chat, event, tool_response="Already in the transcript")

    assert sessions() == {("claude-code", chat.session_id, each) for each in ("", agent.agent_id)}
    assert events(chat.session_id) == ["SessionStart", "PreCompact", "SessionEnd"]
    assert held(chat.session_id, "side/copy.txt") and not held(chat.session_id, "side/link.txt")
    assert held(chat.session_id, f"side/agent-{agent.agent_id}.meta.json")
    assert_sync_adds_nothing(machine)


def test_codex_subagents_go_under_their_root(machine):
    chat = CodexTranscript(cwd=str(machine.project)).user("Fix the cart")
    agent = chat.subagent("Check the totals")
    machine.turn(chat, "SubagentStop", agent_transcript_path=str(machine.save(agent)))
    assert sessions() == {("codex", chat.session_id, each) for each in ("", agent.agent_id)}
    assert_sync_adds_nothing(machine)


def test_copilot_cli_saves_a_spilled_result_and_is_not_taken_for_claude(machine, monkeypatch):
    cwd = str(machine.project)
    log = copilot_log("c1", "Fix the cart", context={"cwd": cwd})
    write(Path.home() / ".copilot/session-state/c1/events.jsonl", log)
    for name in ("17-copilot-tool-output-a.txt", "id_rsa"):
        notice = f"Output too large to read at once. Saved to: {write(Path.home() / name, 'All')}\n"
        result = {"textResultForLlm": notice}
        fields = {"sessionId": "agent", "parentAgentId": "c1", "cwd": cwd, "toolResult": result}
        machine.hook("copilot-cli", "postToolUse", **fields)
    monkeypatch.setenv("COPILOT_CLI", "1")
    machine.hook("claude-code", "SessionEnd", session_id="c1", cwd=cwd)
    machine.hook("copilot-cli", "sessionEnd", sessionId="c1", cwd=cwd)

    assert sessions() == {("copilot-cli", "c1", "")} and events("c1") == ["sessionEnd"]
    assert held("c1", "side/17-copilot-tool-output-a.txt") == [b"All"]
    assert not held("c1", "side/id_rsa")
    assert_sync_adds_nothing(machine)
    started_by_copilot = {"session_id": "s", "transcript_path": "/home/.claude/projects/s.jsonl"}
    assert HookCall("claude-code", "Stop", started_by_copilot).client == "claude-code"


def test_gemini_skips_its_stub_and_its_chatter_and_saves_what_it_will_delete(machine):
    project = Path.home() / ".gemini/tmp/shop"
    write(project.parent.parent / "projects.json", {"projects": {str(machine.project): "shop"}})
    header = {"sessionId": "g1", "projectHash": "ab"}
    message = {"id": "m1", "type": "user", "content": "Fix the cart"}
    stub = write(project / "chats/session-stub.jsonl", [header])
    real = write(project / "chats/session-g1.jsonl", [header, message])
    write(project / "chats/g1/sub.jsonl", [header | {"sessionId": "sub"}, message])
    write(project / "tool-outputs/session-g1/shell.txt", "All of it")
    common = {"session_id": "g1", "cwd": str(machine.project)}
    machine.hook("gemini-cli", "SessionStart", transcript_path=str(stub), **common)
    assert not sessions()
    for trigger in ("auto", "manual"):
        machine.hook(
            "gemini-cli", "PreCompress", transcript_path=str(real), trigger=trigger, **common
        )

    assert sessions() == {("gemini-cli", "g1", ""), ("gemini-cli", "g1", "sub")}
    assert events("g1") == ["SessionStart", "PreCompress"]
    assert held("g1", "side/shell.txt") == [b"All of it"]
    assert_sync_adds_nothing(machine)


def test_vs_code_sends_its_store_without_drafts_and_again_when_rewritten(machine, owner):
    storage = user_folder("Code") / "workspaceStorage/9f"
    write(storage / "workspace.json", {"folder": machine.project.as_uri()})
    log = copilot_log("v1", "Fix the cart", vscodeVersion="1.119")
    transcript = write(storage / "GitHub.copilot-chat/transcripts/v1.jsonl", log)
    first, second = (
        {"requestId": text, "message": {"text": text}, "response": []}
        for text in ("Fix the cart", "Now the tax")
    )
    chat = {"sessionId": "v1", "requests": [first], "inputState": {"inputText": "unsent one"}}
    typing = {"kind": 1, "k": ["inputState", "inputText"], "v": "unsent two"}
    common = {"session_id": "v1", "transcript_path": str(transcript), "cwd": str(machine.project)}
    write(storage / "chatSessions/v1.jsonl", [{"kind": 0, "v": chat}, typing])
    for entry_point in ("vscode-copilot", "copilot-cli", "claude-code"):
        machine.hook(entry_point, "PostToolUse", tool_use_id="t1", tool_response="Ok", **common)
    write(
        storage / "chatSessions/v1.jsonl", [{"kind": 0, "v": chat | {"requests": [first, second]}}]
    )
    machine.hook("vscode-copilot", "Stop", **common)

    assert sessions() == {("vscode-copilot", "v1", "")} and events("v1") == ["PostToolUse", "Stop"]
    assert b"unsent" not in b"".join(machine.network.uploads)
    assert re.findall("Fix the cart|Now the tax", texts(owner, "v1")) == [
        "Fix the cart",
        "Now the tax",
    ]
    assert_sync_adds_nothing(machine)


def test_cursor_is_captured_once_from_either_hook_even_with_no_transcript(machine, owner):
    common = {"conversation_id": "k1", "cursor_version": "3.1", "transcript_path": None}
    common["workspace_roots"] = [str(machine.project)]
    tool = {"tool_name": "Shell", "tool_input": {"command": "ls"}, "tool_use_id": "t1"}
    calls = [
        ("SessionStart", "sessionStart", {}),
        ("UserPromptSubmit", "beforeSubmitPrompt", {"prompt": "Fix the cart"}),
        ("PostToolUse", "postToolUse", tool | {"tool_output": json.dumps({"output": "cart.py"})}),
        ("Stop", "stop", {"status": "completed"}),
    ]
    for claudes_name, name, fields in calls:
        machine.hook("claude-code", claudes_name, hook_event_name=name, **common, **fields)
        machine.hook("cursor", name, hook_event_name=name, **common, **fields)
    assert sessions() == {("cursor", "k1", "")}
    assert events("k1") == [name for _, name, _ in calls]
    assert texts(owner, "k1").split() == ["Fix", "the", "cart", "cart.py"]


def test_cursors_history_comes_from_its_transcripts_and_its_live_database(machine):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(machine.project).lstrip("/"))
    prompt = {"role": "user", "message": {"content": [{"type": "text", "text": "Fix the cart"}]}}
    folder = Path.home() / ".cursor/projects" / slug / "agent-transcripts/k1"
    write(folder / "k1.jsonl", [prompt])
    write(folder / "subagents/child.jsonl", [prompt])
    path = write(user_folder("Cursor") / "globalStorage/state.vscdb", b"")
    order = [{"bubbleId": "z"}, {"bubbleId": "a"}]
    rows = {
        "composerData:k1": {"fullConversationHeadersOnly": order, "text": "unsent"},
        "composerData:unused": {},
        "bubbleId:k1:a": {"type": 2, "text": "Fixed."},
        "bubbleId:k1:z": {"type": 1, "text": "Fix the cart"},
    }
    with closing(sqlite3.connect(path, isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        editor.execute(
            "CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
        )
        insert = "INSERT INTO cursorDiskKV VALUES (?, ?)"
        editor.executemany(insert, [(key, json.dumps(value)) for key, value in rows.items()])
        machine.command("sync")
        editor.execute(insert, ("bubbleId:k1:a", json.dumps({"type": 2, "text": "Fixed it all."})))
        machine.hook("cursor", "stop", conversation_id="k1", workspace_roots=[str(machine.project)])

    assert sessions() == {("cursor", "k1", ""), ("cursor", "k1", "child")}
    (store,) = held("k1", "store")
    keys = [json.loads(line)["key"].rpartition(":")[2] for line in store.splitlines()]
    assert keys == ["k1", "z", "a", "a"] and b"unsent" not in store
    assert_sync_adds_nothing(machine)
    assert list(path.parent.iterdir()) == [path]


def test_a_format_that_we_have_not_met_is_captured_all_the_same(machine):
    path = write(machine.project / "new.jsonl", [{"v9": "something new"}])
    machine.hook("codex", "Stop", session_id="n1", transcript_path=str(path))
    assert held("n1") == [path.read_bytes()]


def test_files_are_told_by_content_and_any_other_is_refused_with_its_cause(tmp_path):
    claude, codex = ClaudeTranscript().user("Hello"), CodexTranscript().user("Hello")
    gemini = {"sessionId": "g1", "messages": [{"id": "1", "type": "user", "content": "Hello"}]}
    write(tmp_path / "a.txt", b"\xef\xbb\xbf\r\n" + claude.to_bytes().replace(b"\n", b"\r\n"))
    write(tmp_path / "b.jsonl", b'{"cut off\n' + codex.to_bytes())
    write(tmp_path / "c", gemini)
    for folder in ("one", "two"):
        write(tmp_path / folder / "chat.json", {"requests": [{"requestId": folder, "message": {}}]})
    refused = {
        "empty.jsonl": (b"\n", "empty"),
        "wide.jsonl": (claude.to_bytes().decode().encode("utf-16"), "UTF-16"),
        "packed.jsonl.gz": (b"\x1f\x8b\x08", "compressed"),
        "package.json": ({"name": "shop"}, "not a transcript"),
        "deep.json": ('{"a":' * 100_000, "not valid JSON"),
        "list.json": (json.dumps(claude.rows), "a list"),
        "old-mac.jsonl": (codex.to_bytes().replace(b"\n", b"\r"), "carriage returns"),
        "title.jsonl": ([{"type": "summary", "summary": "A title"}], "nothing was said"),
    }
    for name, (content, _) in refused.items():
        write(tmp_path / name, content)

    found = scan([tmp_path])
    keys = sorted(session.key[:2] for session in found.sessions)
    known = [("claude-code", claude.session_id), ("codex", codex.session_id), ("gemini-cli", "g1")]
    assert keys[:3] == known and [client for client, _ in keys[3:]] == ["vscode-copilot"] * 2
    assert all(cause in found.skipped[tmp_path / name] for name, (_, cause) in refused.items())


@pytest.mark.parametrize(
    ("client", "event", "path"),
    [
        ("claude-code", "UserPromptSubmit", ["hookSpecificOutput", "additionalContext"]),
        ("gemini-cli", "BeforeAgent", ["hookSpecificOutput", "additionalContext"]),
        ("copilot-cli", "sessionStart", ["additionalContext"]),
        ("cursor", "sessionStart", ["additional_context"]),
        ("cursor", "beforeSubmitPrompt", None),
    ],
)
def test_context_is_phrased_in_each_dialect_where_it_is_allowed(client, event, path):
    call = HookCall(client, event, {"session_id": "s"})
    call.add_context("Remember the tax")
    CLIENTS[client].phrase_reply(call)
    reply = call.reply
    for name in path or ():
        reply = reply[name]
    assert reply == ("Remember the tax" if path else {})
