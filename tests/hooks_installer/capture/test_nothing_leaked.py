import json
import shutil
import stat

import pytest

from backend.archive.models import Session
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from hooks_installer.capture import login_for_capture
from hooks_installer.capture.surroundings import FOLDERS_MAX
from tests.support.machine import git, held, offline, write
from tests.support.secrets import made_up_secrets


def chat_in(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return ClaudeTranscript(cwd=str(folder)).user(f"Work in {folder.name}")


def test_no_secret_reaches_the_disk_or_the_network_from_any_field(machine):
    texts, secrets = zip(*made_up_secrets()[:5], strict=True)
    write(machine.project / ".env", "\ufeffPORT=8080\r\nSHOP_SECRET=plum-tree-4417\r\n")
    write(machine.project / "services/api/.env.local", "DB_PASSWORD='quince jam 9'\n")
    machine.command("sensitive", "add", r"ACME-\d{4}")
    chat = chat_in(machine.project)

    machine.network.fault = offline
    missing = machine.project / "not-yet.jsonl"
    machine.turn(chat, "SessionStart", save=missing, note=texts[0])
    chat.tool("Bash", {"command": "env"}, "ok", details={"stdout": texts[1]})
    chat.assistant("It is plum-tree-4417 or quince jam 9, for ACME-1234 on 8080")
    side = machine.save(chat).with_suffix("") / "tool-results/long.txt"
    write(side, b"\xff\xfe not text " + texts[2].encode())
    machine.turn(chat, "PreCompact", custom_instructions=texts[3])
    machine.turn(chat, "SessionEnd", reason=texts[4])
    on_disk = machine.stored_bytes()
    machine.network.fault = None
    machine.turn(chat)

    sent = b"".join(machine.network.uploads)
    for secret in (*secrets, "plum-tree-4417", "quince jam 9", "ACME-1234"):
        assert secret.encode() not in on_disk + sent
    assert b"on 8080" in on_disk and len(held(chat.session_id, "hooks")[0].splitlines()) == 3
    assert held(chat.session_id, "side/long.txt")[0].startswith(b"\xff\xfe not text")
    assert all(json.loads(line) for line in held(chat.session_id)[0].splitlines())
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in machine.home.rglob("*"))


def test_rules_made_during_an_outage_apply_to_what_is_waiting(machine):
    kept, private = (
        chat_in(machine.project).user("Ask Project Heron"),
        chat_in(machine.project / "hr"),
    )
    machine.network.fault = offline
    machine.turn(kept)
    machine.turn(private)
    machine.command("sensitive", "add", "Heron")
    machine.command("exclude", "hr")
    machine.network.uploads.clear()
    machine.network.fault = None
    machine.command("sync")
    assert len(machine.network.uploads) == 1 and b"Heron" not in machine.network.uploads[0]

    machine.command("include", "hr")
    machine.command("sync")
    assert held(private.session_id) == [private.to_bytes()]


def test_the_deepest_folder_rule_wins_however_the_folder_is_reached(machine, tmp_path):
    work = machine.project
    git(work / "client", "init")
    git(work / "client", "commit", "--allow-empty", "-m", "Start")
    git(work / "client", "worktree", "add", tmp_path / "worktree")
    (tmp_path / "link").symlink_to(work / "client")
    (work / "client/open").mkdir()
    machine.command("exclude", "client")
    machine.command("include", "client/open")

    def captured(*folders):
        return [login_for_capture(folder) is not None for folder in folders]

    hidden = (work / "client", work / "client/gone", tmp_path / "link", tmp_path / "worktree")
    assert not any(captured(*hidden))
    assert all(captured(work, work / "client-two", work / "client/open/src"))
    machine.command("include", "--only", "client/open")
    assert captured(work, work / "client/open") == [False, True]


@pytest.mark.parametrize(
    "setting", ["\ufeff# Ours\r\ncapture = false\r\n", "captur = false", "[oops"]
)
def test_a_repository_that_opts_out_or_may_mean_to_sends_nothing(machine, setting):
    write(machine.project / ".backscroll.toml", setting)
    chat = chat_in(machine.project / "src")
    machine.network.fault = lambda request: pytest.fail(f"It sent {request.url}")
    for event in ("SessionStart", "Stop", "SessionEnd"):
        machine.turn(chat, event)
    machine.command("status", status=0 if "Ours" in setting else 1)
    assert ("is mended" in machine.log) == ("Ours" not in setting)
    machine.network.fault = None
    machine.command("sync", status=0 if "Ours" in setting else 1)
    assert not machine.network.uploads and b"Work in" not in machine.stored_bytes()


def test_an_opt_out_outlives_its_folder_and_a_visit_to_it(machine, tmp_path):
    secret = tmp_path / "secret"
    write(secret / ".backscroll.toml", "capture = false")
    inside, visitor = chat_in(secret), chat_in(machine.project)
    machine.turn(inside)
    machine.turn(visitor)
    machine.turn(visitor.user("Read the secret plans"), cwd=str(secret))
    machine.turn(visitor.user("Back home"))
    shutil.rmtree(secret)
    machine.command("sync")
    assert Session.objects.count() == len(machine.network.uploads) == 1


def test_an_exclusion_holds_however_many_folders_a_session_visits(machine):
    chat = chat_in(machine.project)
    machine.command("exclude", "hr")

    def wander(name):
        for number in range(FOLDERS_MAX + 1):
            machine.turn(chat, "PostToolUse", cwd=str(machine.project / f"{name}{number}"))

    wander("before")
    machine.turn(chat.user("Read the salaries"), cwd=str(machine.project / "hr"))
    wander("after")
    assert len(machine.network.uploads) == 1 and b"salaries" not in machine.stored_bytes()


def visiting(writer, home, folder, text):
    chat = writer(cwd=str(home)).user("Hello")
    for place, said in ((folder, text), (home, "Back home")):
        chat.cwd = str(place)
        if writer is CodexTranscript:
            chat.rows.append({"type": "turn_context", "payload": {"cwd": chat.cwd}})
        chat.user(said)
    return chat


@pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
@pytest.mark.parametrize("by_hook", [False, True])
def test_a_visit_that_no_hook_saw_counts_too(machine, tmp_path, writer, by_hook):
    write(tmp_path / "hr/.backscroll.toml", "capture = false")
    write(tmp_path / "blog/.env", "BLOG_SECRET=plum-tree-4417")
    private = visiting(writer, machine.project, tmp_path / "hr", "Read the salaries")
    public = visiting(writer, machine.project, tmp_path / "blog", "It is plum-tree-4417")
    for chat in (private, public):
        (machine.turn if by_hook else machine.save)(chat)
    if not by_hook:
        machine.command("sync")
    assert [session.source_id for session in Session.objects.all()] == [public.session_id]
    assert b"It is [REDACTED" in held(public.session_id)[0]
    assert b"salaries" not in machine.stored_bytes()


def test_a_purge_takes_what_is_still_waiting_of_this_project_alone(machine, tmp_path):
    sent, waiting, other = map(chat_in, (machine.project, machine.project, tmp_path / "blog"))
    machine.turn(sent)
    machine.network.fault = offline
    machine.turn(waiting)
    machine.turn(other)
    machine.network.fault = None
    machine.command("sensitive", "purge", "--yes")
    machine.command("sync")
    assert Session.objects.get().source_id == other.session_id


def test_a_question_asked_in_an_excluded_folder_does_not_name_it(machine):
    bodies = []
    machine.network.fault = lambda request: bodies.append(request.read())

    def times_named():
        bodies.clear()
        for tool in ("lcm_search", "lcm_grep"):
            machine.tool(tool, query="salaries")
        for tool in ("lcm_stats", "signals"):
            machine.tool(tool)
        machine.command("signals")
        return sum(machine.project.name.encode() in body for body in bodies)

    assert times_named() == 5
    machine.command("exclude")
    assert times_named() == 0
