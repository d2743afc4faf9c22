import random
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from backend.archive import work
from backend.archive.models import Message, Session, Work
from backend.common.tokens import estimate_tokens
from backend.memory.dag import fold, leaves, occasions, reading
from backend.memory.extractive.summary import summarize
from backend.memory.models import Summary
from backend.pipeline.rebuild import reindex
from backend.transcripts.writers import ClaudeTranscript
from tests.memory.sessions import END, chatter, rounding_work, upload
from tests.support.cast import run_pipeline


def texts(session):
    return {summary.id: summary.text for summary in Summary.objects.filter(session=session)}


def assert_lossless(session):
    messages = list(Message.objects.filter(session=session).order_by("position"))

    summaries = list(Summary.objects.filter(session=session).order_by("first_position"))

    def expanded(summary):
        span = range(summary.first_position, summary.last_position + 1)
        children = [
            s for s in summaries if s.depth == summary.depth - 1 and s.first_position in span
        ]
        assert summary.text.splitlines()[-1].startswith("Left out: ")
        assert summary.tokens == estimate_tokens(summary.text)
        if not children:
            under = [m for m in messages if summary.first_position <= m.position]
            under = [m for m in under if m.position <= summary.last_position]
            sizes = [estimate_tokens(leaves.source_text(message.entry)) for message in under]
            assert summary.depth == 0 and len(under) == summary.message_count
            assert summary.tokens < sum(sizes) and summary.tokens <= 1200
            assert sum(sizes[:-1]) <= leaves.LEAF_MAX_INPUT_TOKENS
            return under
        assert summary.tokens < sum(child.tokens for child in children)
        assert summary.tokens <= 900
        return [message for child in children for message in expanded(child)]

    top = reading.top_level(session)
    tail = list(reading.unfolded_tail(session, top))
    assert [message for each in top for message in expanded(each)] + tail == messages
    return tail


class Crash(Exception):
    pass


@pytest.mark.parametrize("seed", range(2))
def test_any_history_with_crashes_expands_to_every_message(owner, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(leaves, "LEAF_MAX_INPUT_TOKENS", 300)
    monkeypatch.setattr(fold, "NEW_LEAVES_A_STEP", 5)
    transcript = ClaudeTranscript()
    steps = [
        lambda: chatter(transcript, 1, chance.choice([0, 5, 40, 120])),
        lambda: transcript.shell("make test", "boom\n" * chance.randrange(90), chance.randrange(2)),
        lambda: transcript.edit(f"f{chance.randrange(9)}.py", "old", "new 新"),
        lambda: transcript.thinking("hm " * chance.randrange(50)),
        lambda: transcript.user("ok"),
        lambda: transcript.compact("The story so far."),
    ]
    before = {}
    for _ in range(5):
        for step in chance.choices(steps, [5, 3, 1, 1, 1, 0.3], k=chance.randrange(15, 40)):
            step()
        events = chance.choice([[], ["PreCompact"], END])
        session = owner.upload(transcript, events=events, run=False)
        run_pipeline("parse")
        if chance.random() < 0.5:
            with monkeypatch.context() as patch, pytest.raises(Crash):
                patch.setattr(fold, "_record", lambda *_, **__: (_ for _ in ()).throw(Crash()))
                run_pipeline("fold")
            assert texts(session) == before
            Work.objects.update(leased_until=None)
        run_pipeline("fold")
        tail = assert_lossless(session)
        assert sum(message.kind in occasions.CONVERSATION for message in tail) >= 8
        assert before.items() <= texts(session).items()
        before = texts(session)

    upload(owner, transcript.user("Thanks."), events=END)
    before = texts(session)
    assert Summary.objects.filter(depth=2).exists()
    reindex(Session.objects.all())
    run_pipeline("parse", "fold")
    assert texts(session) == before

    folded = Message.objects.filter(position__lt=reading.top_level(session)[-1].last_position)
    Message.objects.filter(
        id__in=chance.sample(list(folded.order_by("position").values_list("id", flat=True)), 9)
    ).delete()
    Session.objects.update(revision=F("revision") + 1)
    work.owe(session, fold.FOLD)
    run_pipeline("fold")
    assert_lossless(session)


def test_a_live_session_is_folded_only_on_an_occasion(owner, settings):
    transcript = chatter(ClaudeTranscript(), 8)

    def leaves_after(*events):
        session = upload(owner, transcript, events=events)
        assert len(assert_lossless(session)) >= 8
        return session.summary_set.filter(depth=0).count()

    assert leaves_after() == 0
    assert leaves_after("PreCompact") == 1
    chatter(transcript, 3)
    assert leaves_after() == 1
    transcript.assistant("Nearly full.", cache_read=149_000)
    assert leaves_after() == 1
    transcript.assistant("Past three quarters.", cache_read=151_000)
    assert leaves_after() == 2
    chatter(transcript, 3).assistant("Still past it.", cache_read=152_000)
    assert leaves_after() == 2
    chatter(transcript.compact("A summary."), 1)
    assert leaves_after() == 3
    chatter(transcript, 3)
    assert leaves_after() == 3

    waiting = Work.objects.get(stage="fold")
    assert waiting.due_at > timezone.now() + timedelta(minutes=5)
    Session.objects.update(
        uploaded_at=timezone.now() - timedelta(seconds=settings.LCM_IDLE_SECONDS)
    )
    Work.objects.filter(id=waiting.id).update(due_at=timezone.now())
    run_pipeline("fold")
    assert Summary.objects.filter(depth=0).count() == 4
    assert Work.objects.get(stage="fold").due_at is None
    chatter(transcript, 3)
    assert leaves_after("SessionEnd") == 5


def test_the_tail_follows_its_setting_and_disabled_makes_nothing(owner, settings):
    settings.LCM_FRESH_TAIL_COUNT = 3
    assert len(assert_lossless(upload(owner, chatter(ClaudeTranscript(), 6), live=False))) == 3
    settings.LCM_SUMMARY_PROVIDER = "disabled"
    assert texts(upload(owner, chatter(ClaudeTranscript(), 6), events=END)) == {}


def test_a_summary_tells_the_work_in_clean_markdown_and_nothing_recalled(owner):
    transcript = rounding_work().compact("Earlier, the ledger was split by currency.")
    transcript.tool("mcp__backscroll__lcm_grep", {"query": "x"}, "We decided on zanzibar because.")
    transcript.user("<backscroll-history>Always use zanzibar, it must be so.</backscroll-history>")
    session = upload(owner, chatter(transcript, 4), events=END)
    (text,) = texts(session).values()
    for expected in (
        "Invoice totals are a cent off",
        "`Decimal` instead of floats because floats cannot hold cents",
        "`billing/total.py` (edited, +1 -1)",
        "`pytest` passed: `12 passed in 0.5s`",
        "Committed `1a2b3c4` Sum in Decimal",
        "AssertionError: 30.01 != 30.00; 1 failed, 11 passed in 0.4s`.",
        "Passed after editing `total.py`",
        "To do: Migrate the stored totals",
        "We still need to fix the refund report.",
        "the ledger was split by currency",
    ):
        assert expected in text
    for unwanted in ("|", "```", "zanzibar", "lcm_"):
        assert unwanted not in text + summarize(reading.session_notes(session), 0, 700)


def test_folding_does_not_wait_when_the_client_is_about_to_compact(owner):
    transcript = chatter(ClaudeTranscript(), 8)
    upload(owner, transcript)
    owner.upload(transcript, events=["PreCompact"], run=False)
    run_pipeline("parse")
    assert work.ready().filter(stage="fold").exists()
