"""File history, known fixes and projects, through the tools and commands."""

import json

import pytest

from backend.archive.models import Session
from backend.common.tokens import estimate_tokens
from backend.search import failures, fixes
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import share

TAX = "def tax(amount):\n    return round(amount * RATE, 2)"


@pytest.fixture
def laptop(owner, on_laptop):
    return on_laptop(owner)


def ids(rows):
    return [row["source_id"] for row in rows]


def test_a_file_is_found_by_any_of_its_names_and_explained(owner, teammate, laptop):
    author = ClaudeTranscript("author", "/home/ann/shop").user("Charge sales tax on each order")
    author.thinking("Rounding each line avoids a drifting total.").write("src/billing/tax.py", TAX)
    owner.upload(author)
    editor = CodexTranscript("editor", "/Users/bo/shop").wait(10).user("Use the rate of the region")
    editor.assistant("Rates differ by state.").edit("src/billing/tax.py", "RATE = 1", "RATE = 2")
    share(teammate.upload(editor), member=owner.member)
    owner.upload(
        CodexTranscript("reader").wait(20).user("Look").shell("cat src/billing/tax.py", TAX)
    )
    owner.upload(ClaudeTranscript("other").user("Elsewhere").write("src/syntax.py", "pass"))
    teammate.upload(ClaudeTranscript("hidden").user("Secret").write("src/billing/tax.py", TAX))

    for path in (
        *("tax.py", "billing/tax.py", "./src/billing/tax.py:12", "src/billing/", "billing"),
        *("/opt/ci/shop/src/billing/tax.py", r"C:\code\shop\src\billing", "~/shop/src/billing"),
    ):
        rows = laptop.tool("search_by_filename", file_path=path)["sessions"]
        assert ids(rows) == ["editor", "author", "reader"], path
    uses = [(row["files"][0]["how"], row["files"][0]["by_shell"]) for row in rows]
    assert uses == [("edit", False), ("create", False), ("read", True)]
    assert laptop.tool("search_by_filename", file_path="ax.py")["sessions"] == []
    page = laptop.command("files", "tax.py", "--limit", 2, "--json")
    assert "read   src/billing/tax.py" in laptop.command(
        "files", "tax.py", "--cursor", page["next_cursor"]
    )

    latest = laptop.tool("file_brief", path="tax.py")["sessions"][0]
    assert (latest["owner"], latest["request"]) == (teammate.email, "Use the rate of the region")
    assert latest["changes"][0]["diff"] == "-RATE = 1\n+RATE = 2"
    (blamed,) = laptop.tool("file_brief", path="tax.py", snippet="round(amount*RATE,2)")["sessions"]
    assert (blamed["source_id"], blamed["snippet_lines_written"]) == ("author", 1)
    assert blamed["reasoning"] == "Rounding each line avoids a drifting total."
    assert (
        "No captured edit" in laptop.tool("file_brief", path="tax.py", snippet="nope")["notes"][0]
    )
    assert "Asked: Charge sales tax" in laptop.command("brief", "tax.py")


def test_a_slash_command_is_a_request_unless_it_is_housekeeping(owner, laptop):
    command = "<command-name>{}</command-name>\n<command-args>{}</command-args>".format
    chat = ClaudeTranscript().user(command("/fix-issue", "totals drift by a cent"))
    chat.user("<system-reminder>Be brief</system-reminder>").write("first.py", TAX)
    chat.user(command("/model", "opus")).user("go on").write("second.py", TAX)
    chat.user("Now explain how the rounding works to me").assistant("It rounds each line.")
    owner.upload(chat.user(command("/simplify", "the whole billing folder")).write("third.py", TAX))
    for path, request in {
        "first.py": "/fix-issue totals drift by a cent",
        "second.py": "/fix-issue totals drift by a cent → go on",
        "third.py": "/simplify the whole billing folder",
    }.items():
        (chapter,) = laptop.tool("file_brief", path=path)["sessions"]
        assert (chapter["request"], chapter.get("reasoning")) == (request, None)


def test_a_fix_is_what_came_before_the_same_command_passed(owner, teammate, laptop):
    error = "{}/cart.py:{}: in total\nE   TypeError: unsupported operand type(s) for +: 'Decimal'"
    fixed = ClaudeTranscript("fixed").user("Fix the total")
    fixed.shell("pytest -q tests/cart.py", error.format("/src/shop", 41), 1)
    fixed.assistant("The shipping fee is a float.").edit("cart.py", "4.5", "Decimal('4.5')")
    fixed.shell("pytest tests/other.py", "3 passed").shell("cat log", "FAILED: quoted only")
    fixed.shell("cd /src/shop && pytest tests/cart.py 2>&1 | tail -5", "1 passed")
    fixed.shell("npm test | tail", "Error: Cannot find module 'left-pad'\nnpm ERR! failed")
    fixed.shell("npm install left-pad && npm test", "ok")
    owner.upload(fixed)
    stuck = CodexTranscript("stuck").wait(60).user("Why?")
    stuck.shell("pytest", error.format("/a", 7), 1).shell(
        "cargo build", "error: linker not found", 1
    )
    owner.upload(stuck.shell("cargo check", "Finished"))
    teammate.upload(ClaudeTranscript().user("Mine").shell("make", "fatal: quota exceeded", 1))

    first, second = laptop.tool("find_fix", error=error.format("/home/cy", 9))["fixes"]
    assert (first["source_id"], first["resolved"], second["resolved"]) == ("fixed", True, False)
    assert (
        first["error"].startswith("E TypeError") and first["command"] == "pytest -q tests/cart.py"
    )
    assert [edit["diff"] for edit in first["edits"]] == ["-4.5\n+Decimal('4.5')"]
    assert first["explanation"] == "The shipping fee is a float."
    assert ids(laptop.tool("find_fix", error="unsupported operand")["fixes"]) == ["fixed", "stuck"]
    assert "$ npm install left-pad" in laptop.command("fix", "Cannot find module 'left-pad'")
    assert "never resolved" in laptop.tool("find_fix", error="linker not found")["notes"][0]
    for unknown in ("fatal: quota exceeded", "FAILED: quoted only", "Cannot find module 'react'"):
        assert laptop.tool("find_fix", error=unknown)["fixes"] == []
    known = fixes.fixed_failures(Session.objects.visible_to(owner.member))
    assert {fixes.remedy_of(run)["command"] for run in known} == {
        "npm test | tail",
        first["command"],
    }


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/a/b.go:12:3: undefined: Foo", "pkg/c.go:98:14: undefined: Foo", True),
        ("b.ts(3,1): error TS2304: no name", r"C:\x\c.ts(9,2): error TS2304: no name", True),
        ("panic: nil at 0xc000123 (0.5s)", "panic: nil at 0x7ffee4 (12ms)", True),
        (
            "2026-01-02T10:00:00Z ERROR no job 9fceb02",
            "2025-11-30 08:15:59 ERROR no job 1a2b3c4d",
            True,
        ),
        ("b.go:1:1: undefined: Foo", "b.go:1:1: undefined: Bar", False),
        ("error TS2304: no", "error TS2345: no", False),
        ("Cannot find module '@acme/ui'", "Cannot find module '@acme/db'", False),
    ],
)
def test_a_signature_ignores_only_what_varies(one, other, same):
    signatures = {failures.signature(failures.error_lines(text)) for text in (one, other)}
    assert None not in signatures and (len(signatures) == 1) == same


def test_an_admin_merges_a_renamed_project(owner, admin, outsider, laptop):
    for folder in ("store", "shop"):
        owner.upload(ClaudeTranscript(folder, f"/src/{folder}").user("Checkout"))
    merge = {"name": "acme/store", "into": "acme/shop"}
    assert owner.post("projects/merge", **merge).status_code == 403
    assert outsider.post("projects/merge", **merge).status_code == 404
    assert admin.post("projects/merge", **merge).status_code == 200
    assert admin.post("projects/merge", name="acme/shop", into="acme/store").status_code == 400
    owner.upload(ClaudeTranscript("later", "/src/store").user("Checkout"))
    (project,) = laptop.tool("list_projects")["projects"]
    assert (project["name"], project["sessions"]) == ("acme/shop", 3)
    assert len(laptop.tool("search_sessions", project_name="acme/store")["sessions"]) == 3
    assert "acme/shop" in laptop.command("projects")
    assert admin.get("projects").json()["projects"] == []


def test_five_results_are_cheap_and_lead_to_their_messages(owner, outsider, laptop):
    answer = (
        "Some words come first. " * 20 + "Use --no-verify, \x1b[2Jonce. " + "More follow. " * 20
    )
    for number in range(5):
        transcript = ClaudeTranscript().user(f"{number}: a long request about hooks. " * 5)
        session = owner.upload(transcript.assistant(answer).edit("a.py", "x", "y"))
    result = laptop.tool("search_sessions", query="--no-verify")
    assert estimate_tokens(json.dumps(result, ensure_ascii=False, separators=(",", ":"))) <= 700
    assert laptop.command("search", "--no-verify", "--json") == result
    assert "\x1b" not in (printed := laptop.command("search", "verify")) and "no-verify" in printed
    for row in result["sessions"]:
        assert "no-verify" in row["highlights"][0]
    pointer = row["session_id"] + row["highlights"][0].split()[0]
    assert "Some words come first" in json.dumps(laptop.tool("lcm_expand", id=pointer))
    assert owner.browser().get(row["link"]).status_code == 200

    shown = laptop.tool("get_session", session_id=session.source_id)
    assert (shown["counts"]["tool_calls"], shown["usage"]["output_tokens"]) == (1, 20)
    assert "edit      a.py" in laptop.command("show", shown["session_id"])
    assert outsider.get(f"sessions/{session.id}").status_code == 404
    assert len(owner.get("sessions", limit=3).json()["sessions"]) == 3
