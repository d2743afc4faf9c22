"""login, sync, status, doctor and sensitive."""

import io
import os
import re
import stat
from pathlib import Path

import httpx
import pytest

from backend.archive.models import Session
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from hooks_installer.account.login import current_login
from tests.support.cast import run_pipeline
from tests.support.machine import git, held, offline, refusal, write

URL = "http://localhost"


@pytest.fixture
def logged_out(machine, monkeypatch):
    monkeypatch.delenv("BACKSCROLL_URL")
    monkeypatch.delenv("BACKSCROLL_API_KEY")
    return machine


def chat_in(folder, writer=ClaudeTranscript):
    folder.mkdir(parents=True, exist_ok=True)
    return writer(cwd=str(folder)).user(f"Work in {folder.name}")


def test_a_pasted_key_is_checked_and_then_stored_for_the_owner_alone(
    logged_out, owner, monkeypatch
):
    command = logged_out.command
    assert "--url" in command("login", "--key", owner.key, status=1)
    assert "not a server address" in command("login", "--url", "localhost", status=1)
    assert "new key" in command("login", "--url", URL, "--key", "bsk_wrong", status=1)
    assert "Not logged in" in command("sync", status=1)

    monkeypatch.setattr("sys.stdin", io.StringIO(f"\ufeff{owner.key}\r\n"))
    assert owner.email in command("login", "--url", f"{URL}/", "--key", "-")
    assert current_login().api_key == owner.key
    assert stat.S_IMODE((logged_out.home / "logins.json").stat().st_mode) == 0o600
    assert owner.key not in command("profiles") + command("status") + str(
        command("status", "--json")
    )
    command("logout")
    assert command("profiles", "--json") == {"profiles": []}


@pytest.mark.parametrize("answer", ["approve", "refuse"])
def test_a_browser_login_waits_for_the_confirmation(logged_out, owner, answer, monkeypatch, capsys):
    def answer_in_the_browser(_seconds):
        link = re.search(r"Open (\S+)", capsys.readouterr().out)[1]
        owner.browser().post(link, {"answer": answer})

    monkeypatch.setattr("mcp_client.commands.login.sleep", answer_in_the_browser)
    if answer == "approve":
        assert owner.email in logged_out.command("login", "--url", URL)
        assert current_login().api_key != owner.key
    else:
        assert "declined" in logged_out.command("login", "--url", URL, status=1)


def test_profiles_are_chosen_by_folder_or_remote(logged_out, owner, outsider, teammate, tmp_path):
    def log_in(person, *options):
        logged_out.command("login", "--url", URL, "--key", person.key, *options)

    log_in(outsider, "--profile", "client", "--folder", tmp_path / "globex")
    log_in(teammate, "--profile", "open", "--remote", "github.com/acme")
    for name, remote in (("ours", "acme/shop"), ("lookalike", "acme-two/shop")):
        git(tmp_path / name, "init")
        git(tmp_path / name, "remote", "add", "origin", f"git@github.com:{remote}.git")
    chats = [chat_in(tmp_path / name) for name in ("globex/app", "ours", "lookalike")]
    for chat in chats:
        logged_out.turn(chat)
    assert Session.objects.count() == 2

    log_in(owner)
    logged_out.command("sync")
    owners = [Session.objects.get(source_id=chat.session_id).owner for chat in chats]
    assert owners == [outsider.member, teammate.member, owner.member]


def test_sync_goes_newest_first_and_a_dry_run_or_a_second_run_sends_nothing(machine, monkeypatch):
    monkeypatch.setattr("hooks_installer.capture.history.PARALLEL_UPLOADS", 1)
    chats = [chat_in(machine.project, writer) for writer in (ClaudeTranscript, CodexTranscript) * 2]
    for chat, written_at in zip(chats, (3000, 1000, 4000, 2000), strict=True):
        os.utime(machine.save(chat), (written_at, written_at))
    assert str(machine.project) in machine.command("sync", "--dry-run")
    assert not machine.network.uploads

    assert "4 imported" in machine.command("sync")
    order = [
        next(c for c in chats if c.session_id.encode() in sent) for sent in machine.network.uploads
    ]
    assert order == [chats[index] for index in (2, 0, 3, 1)]
    assert "4 unchanged" in machine.command("sync") and len(machine.network.uploads) == 4


def test_sync_waits_until_the_server_is_done_or_says_that_it_is_stuck(machine):
    polls = []

    def work_after_the_first_poll(request):
        if request.url.path.endswith("/progress"):
            polls.append(request)
            if len(polls) == 2:
                run_pipeline()

    machine.network.fault = work_after_the_first_poll
    path = machine.save(chat_in(machine.project))
    machine.command("sync", path, "--wait", "searchable")
    assert len(polls) == 2 and Session.objects.get().revision

    stuck = {"owed": {}, "failing": {"embed": 1}, "searchable": True, "done": False}
    machine.network.fault = lambda r: "progress" in r.url.path and httpx.Response(200, json=stuck)
    assert "embed" in machine.command("sync", path, "--wait", "all", status=1)


def test_sync_names_the_cause_when_it_cannot_import(machine):
    assert "does not exist" in machine.command("sync", "missing", status=1)
    machine.command("sync", write(machine.project / "notes.txt", "Hello"), status=1)
    path = machine.save(chat_in(machine.project))
    machine.network.fault = lambda request: request.method == "POST" and refusal(507)(request)
    assert "Refused with 507" in machine.command("sync", path, status=1)
    machine.network.fault = offline
    assert "Cannot reach" in machine.command("sync", path, status=1)


def test_at_a_terminal_the_first_sync_asks_and_later_ones_remember(machine, monkeypatch, tmp_path):
    wanted, private = chat_in(tmp_path / "work"), chat_in(tmp_path / "diary")
    machine.save(wanted)
    os.utime(machine.save(private), (1000, 1000))
    monkeypatch.setattr("mcp_client.commands.sync._is_terminal", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("7\n1\n"))
    assert "diary" in machine.command("sync")
    machine.command("sync", "--yes")
    assert held(wanted.session_id) and not held(private.session_id)

    monkeypatch.setattr("sys.stdin", io.StringIO("1-2\n"))
    machine.command("sync", "--choose")
    assert held(private.session_id)


def test_doctor_follows_a_laptop_from_bare_to_well_and_into_an_outage(machine, monkeypatch):
    def checks():
        found = machine.tool("lcm_doctor")["checks"]
        return {check["name"]: f"{check['status']}: {check['message']}" for check in found}

    monkeypatch.setenv("PATH", "")
    (Path.home() / ".claude").mkdir()
    assert "Run `backscroll install`" in checks()["claude-code hooks"]
    machine.command("doctor", status=1)
    machine.command("install")
    assert "Restart Claude Code" in checks()["claude-code hooks"]

    chat = chat_in(machine.project)
    machine.turn(chat)
    own = ("login", "server", "claude-code hooks", "claude-code MCP", "spool", "last upload")
    found = checks()
    assert [found[name][:2] for name in own] == ["ok"] * len(own)

    machine.network.fault = offline
    machine.turn(chat.user("More"))
    found = checks()
    assert found["server"].startswith("fail: Cannot reach") and "waiting: 1" in found["spool"]
    assert found["last upload"].startswith("fail")
    assert chat.session_id in machine.command("status")
    machine.network.fault = refusal(401)
    assert "backscroll login" in checks()["login"]


def test_patterns_are_checked_listed_and_removed(machine):
    assert "RE2" in machine.command("sensitive", "add", r"(a)\1", status=1)
    for pattern in ("ACME-[0-9]+", "[red]", "[red]"):
        machine.command("sensitive", "add", pattern)
    machine.command("sensitive", "remove", "ACME-[0-9]+")
    assert machine.command("sensitive", "list") == "[red]\n"
    assert "no such pattern" in machine.command("sensitive", "remove", "other", status=1)
