import json
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from backend.archive import scrubbing
from backend.archive.models import Session
from backend.memory.dag import leaves
from backend.memory.models import Dag, Summary
from backend.pipeline.rebuild import reindex
from backend.transcripts.writers import ClaudeTranscript
from hooks_installer import summarizing
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.inline.call import HookCall
from tests.memory.sessions import END, chatter, rounding_work, upload
from tests.support.cast import run_pipeline, share
from tests.support.scripted_model import Failure, ScriptedModel

WORDY = "This goes on and on. " * 400


@pytest.fixture
def model(settings):
    with ScriptedModel(default="- The model's words.\nLeft out: numbers.") as model:
        settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL = "dummy", model.url
        settings.OPENAI_BASE_URL = f"{model.url}/v1"
        yield model


@pytest.fixture
def small_leaves(monkeypatch):
    monkeypatch.setattr(leaves, "LEAF_ENOUGH_TOKENS", 300)


def authors():
    return list(
        Summary.objects.order_by("depth", "first_position").values_list("made_by", flat=True)
    )


@pytest.mark.parametrize(
    ("provider", "path"), [("auto", "/v1/messages"), ("openai", "/v1/chat/completions")]
)
def test_a_model_runs_only_on_request_and_gets_one_stricter_try(
    owner, settings, model, provider, path
):
    settings.LCM_SUMMARY_PROVIDER = provider
    session = upload(
        owner, chatter(rounding_work().user("The code word is ZEBRA-77."), 4), events=END
    )
    assert authors() == ["extractive"] and not model.requests
    organization = session.organization
    organization.redaction_patterns = [r"ZEBRA-\d+"]
    organization.save()

    def summary(*replies, **options):
        model.replies.extend(replies)
        model.requests.clear()
        return owner.post(f"sessions/{session.id}/summary", **options).json()

    made = summary(WORDY)
    assert "The model's words." in made["context_document"] and made["made_by"] != "extractive"
    first, second = model.requests
    assert first.path == path and "a cent off" in first.text and "ZEBRA" not in first.text
    assert "Be terse" in second.text and "Be terse" not in first.text
    reindex(Session.objects.all())
    run_pipeline("parse", "fold")
    assert summary()["context_document"] == made["context_document"] and not model.requests
    fallen = summary(Failure(529), "", force_regenerate=True)
    assert fallen["made_by"] == "extractive" and "a cent off" in fallen["context_document"]
    assert len(model.requests) == 2


def test_model_summaries_survive_a_reindex_but_not_a_scrub(owner, admin, model, small_leaves):
    assert owner.put("summarizer", automatic=True).status_code == 403
    chosen = admin.put("summarizer", provider="openai", model="local-7b", automatic=True)
    assert chosen.json()["max_output_tokens"] == 50_000
    transcript = ClaudeTranscript().user("Log in with hunter2-hunter2 and have a look around.")
    transcript.tool("mcp__backscroll__lcm_grep", {"query": "x"}, "zanzibar")
    model.replies.extend(["- They logged in with hunter two, twice.", Failure(500), WORDY])
    upload(owner, chatter(transcript, 16), events=END)
    by_model = "openai:local-7b"
    assert authors() == [by_model, "extractive", by_model, by_model, by_model]
    assert "The model's words." in model.requests[-1].text  # A parent is made from its children.
    assert not any("zanzibar" in request.text for request in model.requests)
    *children, parent = Summary.objects.order_by("depth", "first_position")
    assert parent.tokens < sum(child.tokens for child in children)
    assert all(child.text.splitlines()[-1].startswith("Left out:") for child in children)

    before = {summary.id: summary.text for summary in Summary.objects.all()}
    model.requests.clear()
    reindex(Session.objects.all())
    run_pipeline("parse", "fold", "rewrite")
    assert {s.id: s.text for s in Summary.objects.all()} == before and not model.requests

    admin.put("summarizer", provider="extractive")
    scrubbing.scrub("hunter2-hunter2", actor=owner.member)
    run_pipeline()
    assert authors() == ["extractive", "extractive", by_model, by_model, "extractive"]
    assert {summary.id for summary in Summary.objects.all()} == before.keys()
    assert not any("hunter" in summary.text for summary in Summary.objects.all())


def test_models_stop_at_the_cap(owner, settings, model, small_leaves):
    settings.LCM_SUMMARY_AUTOMATIC, settings.LCM_SUMMARY_MAX_OUTPUT_TOKENS = True, 30
    session = upload(owner, chatter(ClaudeTranscript(), 16), events=END)
    spent = Dag.objects.get().model_output_tokens
    assert 0 < len(model.requests) < 4 and spent > 0
    assert model.requests[0].body["max_tokens"] == 30
    model.requests.clear()
    owner.post(f"sessions/{session.id}/summary")
    assert not model.requests
    settings.LCM_SUMMARY_MAX_OUTPUT_TOKENS = 0
    owner.post(f"sessions/{session.id}/summary")
    assert len(model.requests) == 1


def test_an_admin_chooses_on_the_settings_page(admin, owner):
    browser, page = admin.browser(), "/settings/summaries"
    assert owner.browser().get(page).status_code == 403
    assert "ANTHROPIC_API_KEY" in browser.post(page, {"provider": "anthropic"}).text
    assert "only letters" in browser.post(page, {"provider": "codex-process", "model": "--x"}).text
    saved = browser.post(page, {"provider": "codex-process", "automatic": "False"}, follow=True)
    assert "backscroll summarizer --enable" in saved.text and '"False" selected' in saved.text
    assert owner.get("summarizer").json()["provider"] == "codex-process"


@pytest.fixture
def program(tmp_path, monkeypatch, settings):
    """Puts a shell script on PATH as an assistant; returns a function that counts its runs."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for tool in ("cat", "sleep"):
        (folder / tool).symlink_to(f"/bin/{tool}")
    monkeypatch.setenv("PATH", str(folder))

    def install(name, script):
        settings.LCM_SUMMARY_PROVIDER = f"{name}-process"
        record = f'echo "$PWD $*" >> {tmp_path}/runs; cat > {tmp_path}/prompt'
        (folder / name).write_text(f"#!/bin/sh\n{record}\n{script}\n")
        (folder / name).chmod(0o700)
        return lambda: (tmp_path / "runs").read_text().splitlines()

    return install


@pytest.mark.parametrize(
    ("name", "no_tools"),
    [("claude", "--tools= "), ("codex", "shell_tool=false"), ("copilot", "--available-tools=none")],
)
def test_a_laptop_summarizes_only_its_owners_sessions(
    owner, teammate, on_laptop, program, tmp_path, name, no_tools
):
    runs = program(name, "sleep 600 & echo '- Written on the laptop.'")
    session = upload(owner, chatter(rounding_work(), 4), events=END)
    share(session)
    assert on_laptop(teammate).command("summarizer", "--json")["written"] == 0
    assert "owner" in on_laptop(teammate).command("summarizer", "--session", session.id, status=1)
    assert on_laptop(owner).command("summarizer", "--json")["written"] == 1
    (run,) = runs()
    assert no_tools in run and "a cent off" in (tmp_path / "prompt").read_text()
    assert Surroundings([run.split()[0]]).is_excluded
    assert authors() == [f"{name}-process"]
    document = owner.post(f"sessions/{session.id}/summary").json()["context_document"]
    assert "Written on the laptop." in document


def test_the_summarizer_does_not_trigger_itself(owner, on_laptop, program, tmp_path, monkeypatch):
    payload = json.dumps({"session_id": "inner", "cwd": str(tmp_path)})
    hook = f"{sys.executable} -m hooks_installer.hook claude-code SessionEnd"
    runs = program("claude", f"echo '{payload}' | {hook}; echo '- A summary.'")
    monkeypatch.setenv("BACKSCROLL_UPLOAD", "foreground")
    monkeypatch.setenv("BACKSCROLL_HOME", str(tmp_path / "client"))
    upload(owner, chatter(ClaudeTranscript(), 8), events=END)
    on_laptop(owner).command("summarizer", "--enable")
    on_laptop(owner).command("summarizer")
    assert len(runs()) == 1
    assert {path.name for path in (tmp_path / "client").iterdir()} == {
        *("summarizer", "summarizer.on", "summarizer.lock")
    }


def test_a_session_end_starts_it_only_for_those_who_opted_in(
    owner, on_laptop, tmp_path, monkeypatch
):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: started.append(command))
    for switch in ("--disable", "--enable", "--disable"):
        on_laptop(owner).command("summarizer", switch)
        call = HookCall("claude-code", "SessionEnd", {"session_id": "abc", "cwd": str(tmp_path)})
        summarizing.respond(call)
        for action in call.deferred:
            action()
    assert [command[-3:] for command in started] == [
        ["summarizer", "--until-ended", "--session=abc"]
    ]


@pytest.mark.parametrize("script", [r"printf '\377\376\375 ?!'", "echo 'Not logged in'; exit 1"])
def test_a_broken_program_is_not_retried_without_limit(
    owner, on_laptop, program, small_leaves, script
):
    runs = program("claude", script)
    upload(owner, chatter(ClaudeTranscript(), 13), events=END)
    for expected_runs in (4, 6):
        assert "extractive summaries stay" in on_laptop(owner).command("summarizer", status=1)
        assert len(runs()) == expected_runs
    on_laptop(owner).command("summarizer")
    assert len(runs()) == 6 and set(authors()) == {"extractive"}


def test_a_lost_job_is_given_out_once_more_and_a_late_answer_refused(owner, settings):
    settings.LCM_SUMMARY_PROVIDER = "claude-process"
    session = upload(owner, chatter(ClaudeTranscript(), 8), events=END)
    lost = owner.post("summarizer/jobs").json()["job"]
    assert owner.post("summarizer/jobs").json()["job"] is None
    Summary.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    again = owner.post("summarizer/jobs").json()["job"]
    results = f"sessions/{session.id}/summarizer-results"
    assert not owner.post(results, lease=lost["lease"], text="Late.").json()["accepted"]
    assert owner.post(results, lease=again["lease"], text="In time.").json()["accepted"]
