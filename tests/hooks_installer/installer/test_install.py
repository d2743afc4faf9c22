import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from hooks_installer.clients import CLIENTS
from hooks_installer.clients.editors import user_folder
from hooks_installer.doctor import run_checks
from hooks_installer.installer import programs
from hooks_installer.installer.jsonc import Document
from tests.support.machine import git, write
from tests.support.mcp import Laptop

FOREIGN = {"hooks": [{"type": "command", "command": "notify backscroll-hook-lookalike"}]}
THEIR_FILES = {
    ".claude/settings.json": {"permissions": {"allow": ["Bash"]}, "hooks": {"Stop": [FOREIGN]}},
    ".claude.json": '{"numStartups":7,"mcpServers":{"théirs":{"command":"x"}}}',
    ".codex/config.toml": '\ufeff# Mine\r\nmodel = "x"\r\n[mcp_servers.theirs]\r\ncommand = "x"',
    ".codex/hooks.json": "",
    ".copilot/config.json": "{}",
    ".cursor/hooks.json": '{\n\t"version": 1,\n\t"hooks": {\n\t\t"stop": [],\n\t},\n}\n',
    ".cursor/mcp.json": "// Nothing yet",
    ".gemini/settings.json": '\ufeff{\r\n  /* Mine */\r\n  "theme": "//dark" // Keep\r\n}\r\n',
}


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("PATH", "")  # This machine's own assistants are not there.
    monkeypatch.setenv("BACKSCROLL_HOME", str(tmp_path / "own"))
    return Laptop(monkeypatch, capsys).command


@pytest.fixture
def home():
    for name, content in THEIR_FILES.items():
        write(Path.home() / name, content)
    user_folder("Code").mkdir(parents=True)
    return Path.home()


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def config(path):
    text = path.read_bytes().decode()
    return tomllib.loads(text.lstrip("\ufeff")) if path.suffix == ".toml" else Document(text).value


def test_installing_keeps_everything_and_uninstalling_restores_every_byte(command, home, tmp_path):
    before = snapshot(home)
    assert "would add hooks" in command("install", "--dry-run")
    assert snapshot(home) == before and not (tmp_path / "own").exists()

    printed = command("install")
    assert "Claude Code needs a restart" in printed and "trust the hooks" in printed
    for client in CLIENTS.values():
        assert config(client.hooks_file(None))["hooks"].keys() == client.hook_events.keys()
        server = config(client.mcp_files(None)[0])[client.mcp_section]["backscroll"]
        assert Path(server["command"]).is_file()
        assert server["env"] == {"BACKSCROLL_HOME": str(tmp_path / "own")}
    assert config(home / ".claude/settings.json")["hooks"]["Stop"][0] == FOREIGN
    gemini = (home / ".gemini/settings.json").read_bytes()
    assert b'"//dark", // Keep\r\n' in gemini and not re.search(b"[^\r]\n", gemini)

    installed = snapshot(home)
    command("install")
    assert snapshot(home) == installed
    command("uninstall")
    assert snapshot(home) == before


def test_a_moved_package_is_updated_in_place_and_later_edits_survive(
    command, home, monkeypatch, tmp_path
):
    before = snapshot(home)
    command("install")
    settings = home / ".claude/settings.json"
    edited = json.loads(settings.read_text())
    edited["hooks"]["Stop"].append(FOREIGN)
    edited["hooks"]["SessionEnd"][0]["hooks"] += FOREIGN["hooks"]
    write(settings, edited)
    moved = tmp_path / "it's moved"
    for name in ("backscroll", programs.HOOK_PROGRAM, programs.MCP_PROGRAM):
        write(moved / name, "").chmod(0o755)
    monkeypatch.setattr("sys.argv", [str(moved / "backscroll")])
    assert any("out of date" in check.message for check in run_checks(home))

    command("install")
    hooks = config(settings)["hooks"]
    assert [entry == FOREIGN for entry in hooks["Stop"]] == [True, False, True]
    assert hooks["SessionEnd"][0] == FOREIGN and len(hooks["SessionEnd"]) == 2
    assert settings.read_text().count("s moved") == len(CLIENTS["claude-code"].hook_events)
    servers = config(home / ".codex/config.toml")["mcp_servers"]
    assert servers["backscroll"]["command"] == str(moved / programs.MCP_PROGRAM)

    command("uninstall")
    assert config(settings)["hooks"] == {"Stop": [FOREIGN, FOREIGN], "SessionEnd": [FOREIGN]}
    assert snapshot(home) | {settings: ""} == before | {settings: ""}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".claude/settings.json", '{"a": 1\n "b": 2}', "line 2"),
        (".claude/settings.json", "[]", "Expecting an object"),
        (".claude/settings.json", '{"hooks": []}', "hooks should be an object"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop should be a list"),
        (".claude/settings.json", '{"a":' * 10_000, "Nested more than"),
        (".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (".codex/config.toml", "model = ", "cannot be understood"),
        (".codex/config.toml", "mcp_servers = 3", "should be a table"),
    ],
    ids=lambda value: str(value)[:22],
)
def test_a_file_that_cannot_be_read_is_refused_and_the_others_are_done(
    command, name, content, cause
):
    path = write(Path.home() / name, content)
    before = path.read_bytes()
    (Path.home() / ".gemini").mkdir()
    assert cause in command("install", status=1)
    assert path.read_bytes() == before and (Path.home() / ".gemini/settings.json").exists()


def test_it_writes_through_a_symlink_and_can_leave_the_server_out(command, tmp_path):
    real = write(tmp_path / "dotfiles/claude.json", "{}")
    real.chmod(0o640)
    link = Path.home() / ".claude/settings.json"
    link.parent.mkdir()
    link.symlink_to(real)
    command("install", "--no-with-mcp")
    assert link.is_symlink() and "hooks" in config(real) and real.stat().st_mode & 0o777 == 0o640
    assert [path.name for path in Path.home().iterdir()] == [".claude"]


def test_a_projects_files_hold_no_key_or_path(command, home, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/usr/bin:/bin:/usr/local/bin")
        git(tmp_path / "shop", "init")
    monkeypatch.chdir(write(tmp_path / "shop/src/a.py", "").parent)
    monkeypatch.setenv("BACKSCROLL_API_KEY", "bsk_private")
    before = snapshot(tmp_path / "shop") | snapshot(home)
    files = command("install", "--project", "--json")["files"]
    assert {Path(file["path"]).is_relative_to(tmp_path / "shop") for file in files} == {True}
    for file in files:
        text = Path(file["path"]).read_text().replace("2>/dev/null", "")
        assert "backscroll" in text and "/" not in text and "bsk_" not in text

    (tmp_path / "own/installed.json").rename(tmp_path / "receipts")  # As on a teammate's machine.
    command("uninstall", "--project")
    after = snapshot(tmp_path / "shop") | snapshot(home)
    assert [path for path in after.keys() - before.keys() if path.is_file()] == []


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        (None, ""),
        ("#!/missing/python\n", ""),
        ("#!/bin/sh\necho Broken; echo Traceback >&2; exit 2", ""),
        ('#!/bin/sh\necho "$* $(cat)"', "codex Stop --project {}"),
    ],
)
def test_the_registered_command_is_silent_unless_our_program_ran_well(tmp_path, script, printed):
    if script:
        write(tmp_path / programs.HOOK_PROGRAM, script).chmod(0o755)
    done = subprocess.run(
        programs.hook_command("codex", "Stop", portable=True).posix,
        shell=True,
        env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
        input="{}",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")
