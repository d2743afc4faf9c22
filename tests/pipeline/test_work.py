from datetime import UTC, datetime

import pytest
from django.db.models import F
from django.utils import timezone

from backend.archive import work
from backend.archive.models import Session, Work
from backend.pipeline import rebuild, runner, tasks
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline


@pytest.fixture
def stage(monkeypatch):
    """Makes `run` the only stage after parsing."""

    def only(run, **options):
        made = work.Stage("probe", "slow", run, **options)
        monkeypatch.setattr(work, "STAGES", {"parse": work.STAGES["parse"], "probe": made})
        return made

    return only


def reading_into(seen, **limits):
    def run(job):
        texts = [message.entry.text for message in job.changes(**limits)]
        with job.commit():
            seen.append(texts)

    return run


def test_a_stage_sees_each_message_once_in_bounded_steps(owner, stage):
    seen, transcript = [], ClaudeTranscript()
    stage(reading_into(seen, max_bytes=1000))
    for text in ("a", "b" * 1000, "c"):
        owner.upload(transcript.user(text), run=False)
        run_pipeline("parse")
    run_pipeline()
    owner.upload(transcript.user("d"))
    assert seen == [["a", "b" * 1000], ["c"], ["d"]]


def test_a_new_version_of_a_stage_redoes_each_session(owner, stage):
    seen = []
    stage(reading_into(seen))
    owner.upload(ClaudeTranscript().user("a"))
    for version in ("1", "2", "2"):
        stage(reading_into(seen), version=lambda version=version: version)
        rebuild.refresh_outdated()
        run_pipeline()
    assert seen == [["a"], ["a"]]


def test_a_debt_made_during_a_run_is_not_lost(owner, stage):
    stage(lambda job: None)
    transcript = ClaudeTranscript().user("a")
    owner.upload(transcript, run=False)
    job = runner.next_job("pipeline")
    job.stage.run(job)
    owner.upload(transcript.user("b"), run=False)
    assert runner.next_job("pipeline") is None  # It is leased.
    job._finish()
    tasks.drain("pipeline")
    assert Session.objects.get().entry_count == 2


@pytest.mark.parametrize("upset", ["lease", "epoch"])
def test_a_superseded_run_writes_nothing(owner, stage, upset):
    seen = []
    stage(reading_into(seen))
    owner.upload(ClaudeTranscript().user("a"), run=False)
    run_pipeline("parse")
    late = runner.next_job("slow")
    if upset == "lease":
        Work.objects.update(leased_until=timezone.now())
        runner.next_job("slow").run()
    else:
        Session.objects.update(epoch=F("epoch") + 1)
    late.run()
    run_pipeline()
    assert seen == [["a"]]


def test_a_failing_session_is_postponed_and_holds_up_no_other(owner, stage):
    seen = []

    def run(job):
        seen.append(job.session.title)
        assert job.session.title != "Poison"

    stage(run)
    for title in ("Poison", "Fine"):
        owner.upload(ClaudeTranscript().user(title), run=False)
    run_pipeline("parse")
    errors = [runner.next_job("slow").run() for _ in range(2)]
    assert sorted(seen) == ["Fine", "Poison"] and errors.count(None) == 1
    assert owner.get("progress").json()["failing"] == {"probe": 1}


def test_live_work_goes_first_then_organizations_take_turns_newest_first(owner, outsider, stage):
    seen = []
    stage(lambda job: seen.append(job.session.title))
    for day in (1, 2, 3):
        for person, name in ((owner, "Acme"), (outsider, "Globex")):
            transcript = ClaudeTranscript(start=datetime(2025, 1, day, tzinfo=UTC))
            person.upload(transcript.user(f"{name} {day}"), run=False, live=False)
    owner.upload(ClaudeTranscript(start=datetime(2024, 1, 1, tzinfo=UTC)).user("Live"), run=False)
    run_pipeline("parse")
    for job in runner.jobs("slow", seconds=600):
        job.run()
    assert seen == ["Live", "Globex 3", "Acme 3", "Globex 2", "Acme 2", "Globex 1", "Acme 1"]


def test_a_session_that_never_rests_holds_up_no_quieter_one(owner, stage):
    seen = []

    def run(job):
        seen.append(job.session.title)
        work.owe(job.session, probe)

    probe = stage(run)
    for day, title in enumerate(("Quiet", "Busy"), 1):
        transcript = ClaudeTranscript(start=datetime(2025, 1, day, tzinfo=UTC))
        owner.upload(transcript.user(title), run=False)
    run_pipeline("parse")
    for _ in range(4):
        runner.next_job("slow").run()
    assert set(seen[:2]) == set(seen[2:]) == {"Quiet", "Busy"}
