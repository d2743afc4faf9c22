"""Whatever goes wrong, every record ends on the server exactly once."""

import json
import os
import time
from itertools import count

import httpx
import pytest
from django.utils import timezone

from backend.accounts.keys import create_key, revoke_key
from backend.accounts.models import ApiKey, Organization
from backend.archive import upload_format
from backend.archive.models import Segment, Session
from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.account.login import current_login
from hooks_installer.capture import flush_session, forget_session, reading
from tests.support.machine import events, held, offline, refusal, write

DAY = 24 * 3600


@pytest.fixture
def chat(machine):
    return ClaudeTranscript(cwd=str(machine.project)).user("Fix the cart").assistant("Fixed.")


def another(machine, text="Something else"):
    return ClaudeTranscript(cwd=str(machine.project)).user(text)


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def said(owner, chat):
    return [entry["text"] for entry in owner.transfer(chat.session_id)["entries"]]


def test_a_turn_sends_what_it_added_and_an_idle_hook_nothing(machine, chat):
    machine.turn(chat, "SessionStart")
    path = machine.turn(chat.user("Now the tax"))
    assert b"Now the tax" in machine.network.uploads[-1]
    assert b"Fix the cart" not in machine.network.uploads[-1]

    machine.network.uploads.clear()
    machine.turn(chat, save=path)
    assert machine.network.uploads == []
    assert held(chat.session_id) == [chat.to_bytes()]
    assert not machine.waiting and not machine.log


@pytest.mark.parametrize(
    "fault", [offline, refusal(429), refusal(500), refusal(507), refusal(426), "lost answer"]
)
def test_a_transcript_deleted_during_an_outage_still_arrives(machine, chat, fault):
    def lose_the_answer(request):
        machine.network.deliver(request)
        raise httpx.ReadTimeout("")

    machine.turn(chat)
    machine.network.fault = lose_the_answer if fault == "lost answer" else fault
    machine.turn(chat.user("Now the tax"))
    machine.turn(chat.assistant("Done."), "SessionEnd").unlink()
    for path in machine.home.rglob("*"):
        age(path, 7 * DAY)

    machine.network.fault = None
    machine.turn(another(machine))
    assert held(chat.session_id) == [chat.to_bytes()]
    assert events(chat.session_id) == ["SessionEnd"]
    assert not machine.waiting


def test_a_blip_is_ridden_out_but_a_long_pause_is_respected(machine, chat):
    faults = [refusal(503)]
    machine.network.fault = lambda request: faults and faults.pop()(request)
    machine.turn(chat)
    assert held(chat.session_id) == [chat.to_bytes()]

    machine.network.fault = refusal(429, **{"Retry-After": "3000"})
    machine.turn(chat.user("More"))
    machine.network.uploads.clear()
    machine.turn(chat.user("And more"))
    assert machine.network.uploads == [] and len(machine.waiting) == 2


@pytest.mark.parametrize("was_ever_accepted", [True, False])
def test_a_new_key_is_the_only_step_after_a_revoked_one(machine, owner, chat, was_ever_accepted):
    if was_ever_accepted:
        machine.turn(chat)
    revoke_key(ApiKey.objects.get().id, actor=owner.member)
    machine.turn(chat.user("Now the tax")).unlink()
    assert machine.waiting

    _, owner.key = create_key(owner.member, "New", actor=owner.member)
    machine.of(owner).turn(another(machine))
    assert held(chat.session_id) == [chat.to_bytes()]


def test_a_new_key_does_not_send_a_running_session_twice(machine, owner, chat):
    machine.turn(chat)
    _, owner.key = create_key(owner.member, "New", actor=owner.member)
    machine.of(owner).turn(chat.user("Second"))
    machine.turn(chat.user("Third"))
    assert held(chat.session_id) == [chat.to_bytes()]


def test_what_was_captured_for_one_person_never_goes_to_another(machine, owner, outsider, chat):
    machine.network.fault = offline
    machine.turn(chat)
    machine.network.fault = None
    machine.of(outsider).turn(another(machine))
    assert held(chat.session_id) == []

    machine.of(owner).turn(another(machine))
    assert Session.objects.get(source_id=chat.session_id).owner == owner.member


def test_an_uploader_killed_at_any_write_is_made_good_by_the_next_hook(machine, monkeypatch):
    class Killed(BaseException):
        pass

    replace = os.replace
    machine.turn(another(machine))
    for fatal_write in count():
        writes = count()

        def die_in_time(*paths, writes=writes, fatal_write=fatal_write):
            if next(writes) == fatal_write:
                raise Killed
            replace(*paths)

        chat = another(machine, f"Attempt {fatal_write}")
        with monkeypatch.context() as patch:
            patch.setattr("pathlib.Path.replace", die_in_time)
            try:
                machine.turn(chat)
                break
            except Killed:
                pass
        machine.save(chat.assistant("Written after the kill"))
        machine.hook("claude-code", "SessionStart", session_id="other", cwd=chat.cwd)
        assert held(chat.session_id) == [chat.to_bytes()]
    assert fatal_write >= 3


def test_a_half_written_line_waits_for_its_end(machine, chat, monkeypatch):
    whole = chat.to_bytes()
    path = write(machine.save(chat), whole[:-30])
    machine.turn(chat, save=path)
    assert held(chat.session_id) == [whole.splitlines(keepends=True)[0]]

    # The client finishes the line while the hook pauses.
    monkeypatch.setattr("hooks_installer.capture.live.LATE_WRITE_PAUSES_SECONDS", (0,))
    monkeypatch.setattr("hooks_installer.capture.live.sleep", lambda _: write(path, whole))
    machine.turn(chat, save=path)
    assert held(chat.session_id) == [whole]


def test_a_line_cut_off_by_a_closed_laptop_is_shown_and_then_completed(machine, owner, chat):
    path = write(machine.save(chat), chat.to_bytes()[:-30])
    age(path, DAY)
    machine.command("sync")
    assert [gap["kind"] for gap in owner.transfer(chat.session_id)["gaps"]] == [
        "unreadable_records"
    ]

    machine.turn(chat.user("Back again"))
    texts = [text for text in said(owner, chat) if not text.startswith("{")]
    assert [text for text in texts if text] == ["Fix the cart", "Fixed.", "Back again"]


@pytest.mark.parametrize("fault", [refusal(400), refusal(500), offline])
def test_one_poisonous_session_holds_up_no_other(machine, chat, fault):
    others = [another(machine) for _ in range(3)]
    machine.network.fault = offline
    for each in (chat, *others):
        machine.turn(each)

    def poison(request):
        return (
            request.method == "POST" and b"cart" in machine.network.uploads[-1] and fault(request)
        )

    machine.network.fault = poison
    for _ in range(2):
        machine.hook("claude-code", "SessionStart", session_id="other", cwd=chat.cwd)
    assert all(held(other.session_id) == [other.to_bytes()] for other in others)
    (waiting,) = machine.command("status", "--json")["waiting"]
    assert waiting["source_id"] == chat.session_id and waiting["problem"]

    machine.network.fault = None
    machine.command("sync")
    assert held(chat.session_id) == [chat.to_bytes()]


def test_a_session_continued_on_two_machines_keeps_both_branches(machine, owner, chat):
    shared = list(chat.rows)
    machine.turn(chat.user("At the office"))
    chat.rows = shared
    machine.switch_to("second-laptop")
    machine.turn(chat.user("At home"))
    assert said(owner, chat) == ["Fix the cart", "Fixed.", "At the office", "At home"]


def test_a_rewritten_file_drops_nothing_and_a_moved_one_repeats_nothing(machine, chat, tmp_path):
    first = chat.to_bytes()
    machine.turn(chat)
    write(tmp_path / "backup" / "old.jsonl", first)
    moved = machine.save(chat.user("Moved"), tmp_path / "archive" / "new.jsonl")
    machine.command("sync", moved, tmp_path / "backup")
    assert held(chat.session_id) == [chat.to_bytes()]

    rewritten = chat.to_bytes().replace(b"cart", b"card")
    machine.turn(chat, save=write(moved, rewritten))
    machine.turn(chat, save=write(moved, first))
    assert held(chat.session_id) == [chat.to_bytes(), rewritten, first]


def test_a_restored_server_gets_again_what_came_after_its_backup(machine, owner, chat):
    gone, running = another(machine, "Deleted since"), another(machine, "Still running")
    machine.turn(chat)
    machine.turn(running)
    path = machine.turn(gone)
    Session.objects.all().delete()
    path.unlink()
    Organization.objects.update(restored_at=timezone.now())

    machine.turn(running.assistant("On we go"))
    assert held(chat.session_id) == [chat.to_bytes()]
    assert held(running.session_id) == [running.to_bytes()]
    assert (
        "no longer has it" in Segment.objects.get(session__source_id=gone.session_id, size=0).lost
    )


def test_a_damaged_spool_is_filled_again_from_the_source(machine, chat):
    machine.network.fault = offline
    machine.turn(chat)
    machine.waiting[0].write_bytes(machine.waiting[0].read_bytes()[:-9])
    machine.network.fault = None
    machine.turn(chat)
    assert held(chat.session_id) == [chat.to_bytes()]


def test_a_proxy_with_a_small_limit_gets_smaller_uploads(machine, chat):
    for turn in range(8):
        chat.user(f"Turn {turn}")
    too_large = refusal(413)
    machine.network.fault = lambda request: (
        request.method == "POST" and len(machine.network.uploads[-1]) > 2500 and too_large(request)
    )
    machine.turn(chat)
    assert held(chat.session_id) == [chat.to_bytes()]


def test_too_many_records_for_one_upload_go_in_several(machine, chat, monkeypatch):
    monkeypatch.setattr(upload_format, "RECORDS_MAX", 3)
    for turn in range(8):
        chat.user(f"Turn {turn}")
    machine.turn(chat)
    assert held(chat.session_id) == [chat.to_bytes()]


def test_a_record_past_the_limit_is_a_stated_gap_and_costs_no_other(
    machine, owner, chat, monkeypatch
):
    monkeypatch.setattr(reading, "RECORD_MAX_BYTES", 2000)
    machine.turn(chat.user("x" * 5000).assistant("After it"))
    assert said(owner, chat) == ["Fix the cart", "Fixed.", "After it"]
    assert "longer than the limit" in owner.transfer(chat.session_id)["gaps"][0]["detail"]


def test_a_flush_sends_what_no_hook_has_seen_and_forgetting_stops_it(machine, chat):
    machine.turn(chat)
    agent = chat.subagent("Check the totals")
    machine.save(chat)
    machine.save(agent)
    assert flush_session(current_login(), "claude-code", chat.session_id)
    assert held(chat.session_id) == [chat.to_bytes(), agent.to_bytes()]

    machine.network.fault = offline
    machine.turn(chat.user("Private"))
    assert not flush_session(current_login(), "claude-code", chat.session_id)
    forget_session(current_login(), "claude-code", chat.session_id)
    machine.save(agent.user("Private too"))
    machine.turn(chat.user("Still private"), "SessionEnd")
    assert not machine.waiting


def test_an_erased_session_is_not_sent_again(machine, chat):
    machine.network.fault = lambda request: request.method == "POST" and refusal(410)(request)
    machine.turn(chat)
    machine.turn(chat.user("More"))
    assert machine.command("sync", "--json")["erased"] == 1
    assert len(machine.network.uploads) == 1 and not machine.waiting


def test_after_a_day_of_failures_the_person_is_told_once_a_day(machine, chat):
    def start():
        return machine.hook("claude-code", "SessionStart", session_id="new", cwd=chat.cwd)

    def a_day_passes():
        for path in machine.home.rglob("*"):
            age(path, DAY + 60)

    machine.network.fault = offline
    machine.turn(chat)
    assert start() == ""
    for _ in range(2):
        a_day_passes()
        assert "backscroll doctor" in json.loads(start())["systemMessage"]
        assert start() == ""
    machine.network.fault = None
    start()
    a_day_passes()
    assert start() == ""
