import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from hooks_installer import hook
from hooks_installer.compressing import originals, setting, tally
from hooks_installer.compression import find_marker
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.files import LOG_NAME, home_path
from mcp_client.cli import main
from mcp_client.markers import expand_marker
from mcp_client.toolkit import Caller
from tests.support.outputs import numbered, passing_tests, source
from tests.support.secrets import made_up_secrets

FILE = source().rstrip()


@pytest.fixture
def fire(capsys, tmp_path):
    """Runs a hook up to the point of capture, and returns its reply."""
    setting.choose("on")

    def fire(payload=(), event="PostToolUse", client="claude-code"):
        session = "sessionId" if client == "copilot-cli" else "session_id"
        call = HookCall(client, event, {session: "s", "cwd": str(tmp_path), **dict(payload)})
        hook._answer(call)
        hook._run_deferred(call)
        fire.records = call.records
        assert not os.path.exists(home_path(LOG_NAME)), Path(home_path(LOG_NAME)).read_text()
        return json.loads(capsys.readouterr().out or "null")

    return fire


def read(text=FILE, **more):
    file = {"filePath": "/src/cart.py", "content": text, "startLine": 1, "totalLines": 60}
    response = {"type": "text", "file": file}
    arguments = {"file_path": "/src/cart.py"}
    return {"tool_name": "Read", "tool_input": arguments, "tool_response": response, **more}


def bash(command, output, **more):
    response = {"stdout": output, "stderr": "", "interrupted": False, **more}
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response}


def replacement(reply):
    """A reply holds a new result, and neither a new command nor a decision."""
    assert list(reply) == ["hookSpecificOutput"]
    assert set(reply["hookSpecificOutput"]) == {"hookEventName", "updatedToolOutput"}
    return reply["hookSpecificOutput"]["updatedToolOutput"]


def test_claude_code_numbers_a_shortened_read_truly(fire):
    assert fire(read()) is None and fire.records == [("Compression", {"mode": "on"})]
    changed = FILE.replace("(items, 20)", "(basket)").replace("(items, 40)", "(basket)")
    file = replacement(fire(read(changed)))["file"]
    shown = numbered(file["content"], file["startLine"]).split("\n")
    assert [line for line in shown if "basket" in line] == [
        line for line in numbered(changed).split("\n") if "basket" in line
    ]
    marker = find_marker(file["content"])
    assert fire.records == [
        ("Compressed", {"mode": "on", "marker": marker, "original": numbered(changed)})
    ]
    assert fire(read(changed)) is None


@pytest.mark.parametrize(
    ("event", "payload", "remembered"),
    [
        ("PreCompact", {}, False),
        ("SessionStart", {"source": "compact"}, False),
        ("SessionStart", {"source": "clear"}, False),
        ("SessionStart", {"source": "resume"}, True),
    ],
)
def test_a_new_context_starts_afresh(fire, event, payload, remembered):
    fire(read())
    fire(payload, event)
    assert (fire(read()) is not None) == remembered


def test_each_agent_and_session_has_its_own_window(fire):
    for who in ({}, {"agent_id": "a1"}, {"agent_id": "a2"}, {"session_id": "other"}):
        assert fire(read(**who)) is None
    assert fire(read(agent_id="a1"))


def test_an_idle_or_damaged_window_starts_afresh(fire):
    fire(read())
    [window] = Path(home_path()).rglob("*.window")
    os.utime(window, (0, 0))
    assert fire(read()) is None
    window.write_bytes(window.read_bytes()[:-9])
    assert fire(read()) is None


def test_a_marker_restores_offline_redacted_and_in_pages(fire):
    text, secret = made_up_secrets()[0]
    output = passing_tests() + text
    marker = find_marker(replacement(fire(bash("pytest", output)))["stdout"])
    first = expand_marker(Caller(), marker, 100, "")
    rest = expand_marker(Caller(), marker, None, first["next_cursor"])
    assert first["content"] + rest["content"] == output.replace(secret, "[REDACTED:anthropic-key]")
    assert (first["truncated"], rest["next_cursor"]) == (True, None)
    for path in Path(home_path("compression")).rglob("*"):
        assert path.stat().st_mode & 0o077 == 0
        assert path.is_dir() or secret.encode() not in path.read_bytes()
    assert originals.restore("../mode") is None


def test_originals_go_when_they_are_old_or_something_is_erased(fire):
    old, new = (
        find_marker(replacement(fire(bash(f"pytest -k {count}", passing_tests(count))))["stdout"])
        for count in (30, 40)
    )
    for name in ("mode", f"originals/{old}"):
        os.utime(home_path("compression", name), (0, 0))
    originals.prune()
    assert (originals.restore(old), originals.restore(new)) == (None, passing_tests(40).rstrip())
    originals.discard_all()
    assert (originals.restore(new), setting.mode()) == (None, "on")


def test_a_reader_waits_for_an_original_that_is_on_its_way(monkeypatch, tmp_path):
    marker = "cut_" + "1" * 15
    originals.promise(marker)
    clock = SimpleNamespace(time=lambda: 0, sleep=lambda _: originals.keep(marker, "all", tmp_path))
    monkeypatch.setattr(originals, "time", clock)
    assert originals.restore(marker) == "all"


def test_searches_and_other_servers_results_keep_their_shape(fire):
    hits = "".join(f"packages/storefront/src/cart.ts:{number}:total\n" for number in range(20))
    grep = {"tool_name": "Grep", "tool_response": {"mode": "content", "content": hits}}
    assert replacement(fire(grep))["content"].startswith("packages/storefront/src/cart.ts:\n0:")
    mcp = {"tool_name": "mcp__wiki__page", "tool_response": [{"type": "text", "text": FILE}]}
    fire(mcp)
    assert replacement(fire(mcp))[0]["text"].startswith("[60 lines same as in a result above]")


@pytest.mark.parametrize(
    ("event", "payload"),
    [
        ("PreToolUse", bash("git diff > p.patch", "")),
        ("PostToolUseFailure", {"tool_name": "Bash", "error": passing_tests()}),
        ("PostToolUse", bash("pytest", passing_tests(), persistedOutputPath="/out.txt")),
        ("PostToolUse", {"tool_name": "Read", "tool_response": {"type": "image"}}),
        (
            "PostToolUse",
            {
                "tool_name": "mcp__backscroll__lcm_expand",
                "tool_response": [{"type": "text", "text": FILE}],
            },
        ),
    ],
)
def test_what_is_left_alone(fire, event, payload):
    assert fire(payload, event) is fire(payload, event) is None


def test_copilot_keeps_the_exit_status(fire):
    ending = "5 passed, 3 errors in 1s\n<shellId: 0 completed with exit code 2>"
    result = {"resultType": "success", "textResultForLlm": passing_tests() + ending}
    payload = {"toolName": "bash", "toolArgs": {"command": "pytest"}, "toolResult": result}
    reply = fire(payload, "postToolUse", "copilot-cli")
    assert list(reply) == ["modifiedResult"]
    assert f"omitted]\n{ending}\n" in reply["modifiedResult"]["textResultForLlm"]


@pytest.mark.parametrize(
    ("chosen", "policy", "mode"),
    [
        ("on", "off", "off"),
        ("off", "on", "on"),
        ("on", "shadow", "shadow"),
        ("shadow", "choice", "shadow"),
    ],
)
def test_the_policy_outranks_the_choice_and_shadow_only_measures(fire, chosen, policy, mode):
    setting.choose(chosen)
    Path(home_path("policy.json")).write_text(json.dumps({"compression": policy}))
    assert (fire(bash("pytest", passing_tests())) is not None) == (mode == "on")
    assert tally.totals(mode)["shortened"] == (mode != "off")


def test_shortening_imports_nothing_slow():
    script = (
        "import sys, hooks_installer.hook, hooks_installer.compressing.shortening;"
        "print(*{'re', 'json', 'typing', 'enum', 'collections', 'hashlib'} & set(sys.modules))"
    )
    repository = Path(hook.__file__).parents[1]
    ran = subprocess.run([sys.executable, "-Sc", script], cwd=repository, capture_output=True)
    assert (ran.returncode, ran.stdout.strip()) == (0, b"")


def test_install_sets_the_mode_and_the_command_shows_the_tally(fire, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        assert not stop.value.code
        return capsys.readouterr().out

    for options, mode in [
        (["--compress=off"], "off"),
        (["--compress", "--dry-run"], "off"),
        (["--compress"], "on"),
        (["--compress", "shadow"], "shadow"),
        ([], "shadow"),
    ]:
        run("install", "--client", "claude-code", *options)
        assert setting.mode() == mode
    fire(bash("pytest", passing_tests()))
    assert json.loads(run("replay", "--local", "--json"))["shadow"]["chars_removed"] > 1000
