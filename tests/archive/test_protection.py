"""Encryption, erasure and scrubbing, judged by what is left in the stores."""

import io
import json
import os
from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from backend.accounts.models import Organization, User
from backend.archive import blobs, codec, encryption, work
from backend.archive.models import DataKey, Project, Session
from backend.pipeline.tasks import apply_policies
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline, share, upload_body
from tests.support.dump import places_holding


@pytest.fixture
def marker(empty_bucket):
    return "Zqx" + uuid4().hex.translate(str.maketrans("0123456789abcdef", "bcdfghjkmnpqrtvw"))[:12]


def tell(person, marker, **options):
    """A session that has the marker in every kind of place, and so in all that is derived."""
    transcript = ClaudeTranscript(**options).user(f"Fix the build, which needs {marker}")
    transcript.shell(f"make KEY={marker}", f"error: {marker} was refused", exit_code=2)
    transcript.edit("Makefile", "KEY=", f"KEY={marker}").shell(f"make KEY={marker}", "ok")
    transcript.assistant(f"We decided to use {marker} because the old one has expired.")
    transcript.user(f"No, never print {marker}. Always read it from the vault.").assistant("Done")
    helper = transcript.subagent(f"Find {marker}").assistant(f"{marker} is in the Makefile")
    for number in range(12):
        transcript.user(f"Step {number} with {marker}. " * 20).assistant("It went well. " * 20)
    person.upload(helper, run=False)
    session = person.upload(transcript, events=["SessionEnd"])
    person.put(f"sessions/{session.id}/title", title=f"About {marker}")
    return session


def upload_again(person, session):
    return person.send(upload_body(session.client, session.source_id, [({}, b"{}\n")]))


def test_an_encrypted_session_is_unreadable_in_the_stores_and_whole_for_its_owner(
    owner, teammate, colleague, marker
):
    session = tell(owner, marker)
    share(session)
    share(session, member=colleague.member)
    before = owner.transfer(session.id)
    assert {"S3", "archive_message", "archive_session"} <= places_holding(marker)

    assert colleague.put(f"sessions/{session.id}/encryption").status_code == 403
    assert owner.put(f"sessions/{session.id}/encryption").status_code == 204
    assert places_holding(marker) == set()
    run_pipeline()
    assert places_holding(marker) == set()
    assert owner.transfer(session.id) == colleague.transfer(session.id) == before
    assert teammate.get(f"sessions/{session.id}/transfer").status_code == 404

    assert owner.delete(f"sessions/{session.id}/encryption").status_code == 204
    apply_policies()
    assert teammate.transfer(session.id) == before and not DataKey.objects.exists()


@pytest.mark.parametrize("policy", [{}, {"project_name": "acme/shop"}])
def test_a_policy_encrypts_old_sessions_and_new_ones(owner, admin, marker, policy):
    old = tell(owner, marker)
    assert owner.put("encryption", encrypt=True, **policy).status_code == 403
    assert admin.put("encryption", encrypt=True, **policy).status_code == 204
    owner.upload(ClaudeTranscript().user(marker))
    assert places_holding(marker) == set()
    assert owner.delete(f"sessions/{old.id}/encryption").json()["code"] == "required_by_policy"


def test_keys_can_be_rotated_and_a_wrong_master_key_stops_the_server(owner, admin, settings):
    admin.put("encryption", encrypt=True)
    session = owner.upload(ClaudeTranscript().user("Secret plans"))
    before = owner.transfer(session.id)
    assert admin.post("encryption/rotate").json() == {"sessions": 1}
    apply_policies()
    assert DataKey.objects.get().id != session.key_id

    former, settings.MASTER_KEY = settings.MASTER_KEY, os.urandom(32)
    with pytest.raises(ImproperlyConfigured, match="BACKSCROLL_MASTER_KEY"):
        encryption.check_master_key()
    settings.FORMER_MASTER_KEY = former
    encryption.check_master_key()
    codec._cipher.cache_clear()
    work.restart(session, work.STAGES["parse"])  # The originals must open too.
    run_pipeline()
    assert owner.transfer(session.id) == before


def test_an_upload_that_began_before_encryption_is_not_stored_readable(owner, marker, monkeypatch):
    session, put = owner.upload(ClaudeTranscript().user("Hello")), blobs.put

    def put_too_late(*arguments):
        monkeypatch.setattr(blobs, "put", put)
        owner.put(f"sessions/{session.id}/encryption")
        return put(*arguments)

    monkeypatch.setattr(blobs, "put", put_too_late)
    body = upload_body(session.client, session.source_id, [({"stream": "hooks"}, marker.encode())])
    assert [owner.send(body).status_code for _ in range(2)] == [503, 200]
    assert places_holding(marker) == set()


ERASURES = {
    "session": lambda owner, admin, session: owner.delete(f"sessions/{session.id}"),
    "my project": lambda owner, admin, _: owner.post("erase/project", project_name="shop"),
    "project": lambda owner, admin, _: admin.post(
        "erase/project", project_name="acme/shop", everyones=True
    ),
    "member": lambda owner, admin, _: admin.post("erase/member", email=owner.email),
}


@pytest.mark.parametrize("what", ERASURES)
def test_erasure_leaves_nothing_and_a_later_sync_is_refused(owner, admin, teammate, marker, what):
    session = tell(owner, marker)
    other = teammate.upload(ClaudeTranscript(cwd="/src/other").user("Keep me"))
    assert len(places_holding(marker)) > 2
    assert ERASURES[what](owner, admin, session).status_code in (200, 204)
    assert places_holding(marker) == set()
    assert list(Session.objects.all()) == [other] and list(Project.objects.all()) == [other.project]
    assert upload_again(owner, session).status_code == 410


def test_erasing_an_organization_takes_its_people_but_no_other_tenants(
    owner, admin, outsider, marker
):
    session = tell(owner, marker)
    owner.put(f"sessions/{session.id}/encryption")
    other = outsider.upload(ClaudeTranscript().user("Keep me"))
    assert owner.post("erase/organization", name="Acme").status_code == 403
    assert admin.post("erase/organization", name="acme").json()["code"] == "not_confirmed"
    assert admin.post("erase/organization", name="Acme").status_code == 204
    assert places_holding("acme.test") == set() and owner.get("me").status_code == 401
    assert not list(blobs.listing(str(session.organization_id)))
    assert (Organization.objects.count(), User.objects.count()) == (1, 1)
    assert outsider.transfer(other.id)["entries"]


def test_an_erasure_cut_short_hides_the_session_and_is_finished_later(owner, marker, monkeypatch):
    session = tell(owner, marker)
    with monkeypatch.context() as outage:
        outage.setattr(blobs, "delete", lambda paths: 1 / 0)
        assert owner.delete(f"sessions/{session.id}").status_code == 204
    assert owner.get(f"sessions/{session.id}/identity").status_code == 404
    assert upload_again(owner, session).status_code == 410
    run_pipeline()
    assert places_holding(marker) == set()


def test_a_member_erases_only_their_own(owner, teammate):
    session = owner.upload(ClaudeTranscript().user("Mine"))
    share(session)
    assert teammate.delete(f"sessions/{session.id}").status_code == 403
    assert teammate.post("erase/member", email=owner.email).status_code == 403
    assert teammate.post("erase/project", project_name="shop", everyones=True).status_code == 403
    assert teammate.post("erase/project", project_name="shop").json() == {"sessions": 0}
    assert owner.transfer(session.id)["entries"]


def test_retention_counts_from_the_last_activity_and_previews(owner, admin):
    def days_ago(days):
        return ClaudeTranscript(start=timezone.now() - timedelta(days=days)).user("Begun")

    owner.upload(days_ago(40))
    resumed = owner.upload(days_ago(40).wait(39 * 24 * 60).user("Resumed"))
    assert admin.get("retention", days=30).json()["sessions"] == 1
    page = admin.browser().get("/settings/retention", {"days": 30})
    assert "would erase 1 session of 1 member" in page.text
    apply_policies()
    assert Session.objects.count() == 2  # A preview changes nothing.
    admin.browser().post("/settings/retention", {"days": 30})
    apply_policies()
    run_pipeline()
    assert list(Session.objects.all()) == [resumed]


def test_a_scrub_removes_the_value_keeps_the_rest_and_names_its_readers(
    owner, teammate, admin, marker, on_laptop, monkeypatch
):
    session = tell(owner, marker)
    theirs = teammate.upload(ClaudeTranscript().user(f"I have {marker} too"))
    teammate.put(f"sessions/{theirs.id}/encryption")
    share(session)
    before = teammate.transfer(session.id)

    monkeypatch.setattr("sys.stdin", io.StringIO(f"\ufeff{marker}\r\n"))
    result = on_laptop(owner).command("sensitive", "scrub", "--json")
    assert [reader["who"] for reader in result["readers"]] == [teammate.email]
    assert places_holding(marker) == set()
    run_pipeline()
    assert places_holding(marker) == set()
    after = owner.transfer(session.id)
    assert [entry["id"] for entry in after["entries"]] == [
        entry["id"] for entry in before["entries"]
    ]
    assert after["entries"][0]["text"].startswith("Fix the build, which needs [REDACTED")

    assert marker in json.dumps(teammate.transfer(theirs.id))
    assert admin.post("scrub", value=marker).json()["sessions"] == 1
    assert marker not in json.dumps(teammate.transfer(theirs.id))
    assert owner.post("scrub", value="short").status_code == 400


def test_forget_and_purge_from_a_laptop(owner, on_laptop, tmp_path):
    from hooks_installer.capture import labels_for

    here = {"remote": "", **labels_for(tmp_path)}
    first, _ = (owner.upload(ClaudeTranscript(cwd=str(tmp_path)).user("Hi"), **here) for _ in "ab")
    elsewhere = owner.upload(ClaudeTranscript().user("Hi"))
    laptop = on_laptop(owner)
    artifact = laptop.command("transfer", first.id).strip()
    assert "Erased" in laptop.command("forget", first.source_id)
    assert not os.path.exists(artifact)
    assert "--yes" in laptop.command("sensitive", "purge", status=1)
    assert laptop.command("sensitive", "purge", "--yes", "--json") == {"sessions": 1}
    assert list(Session.objects.all()) == [elsewhere]


def test_the_settings_pages_encrypt_and_erase(owner, admin):
    owner.upload(ClaudeTranscript().user("Hello"))
    browser = admin.browser()
    assert "No project" in browser.post("/settings/encryption", {"project_name": "x"}).text
    form = {"project_name": "acme/shop", "encrypt": "on"}
    assert "1 session encrypted" in browser.post("/settings/encryption", form, follow=True).text
    form = {"what": "project", "name": "acme/shop"}
    assert "valid choice" in owner.browser().post("/settings/data", form).text
    assert "Erased 1 session" in browser.post("/settings/data", form, follow=True).text


def test_past_its_quota_an_organization_is_told_why(owner, settings):
    session = owner.upload(ClaudeTranscript().user("Hello"))
    settings.STORAGE_QUOTA_BYTES = session.original_bytes
    response = owner.send(upload_body("codex", "next", [({}, b"{}\n")]))
    assert (response.status_code, response.json()["code"]) == (507, "quota_exceeded")
    assert response["Retry-After"] and Session.objects.count() == 1
