import json

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from backend.accounts.models import AuditEvent, Organization
from backend.archive import blobs
from backend.archive.encryption import encrypt_session
from backend.archive.erasure import erase_organization, erase_session
from backend.archive.models import Blob, Session, Share, Tombstone
from backend.archive.scrubbing import scrub
from backend.standalone.backup import tables, take
from backend.standalone.backup.folder import verified_manifest
from backend.standalone.errors import StackError
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import share

SECRET = "correct-horse-battery"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backup"


def said(text):
    return ClaudeTranscript().user(text).assistant("Noted")


def erase(session):
    erase_session(session, actor=session.owner)


def test_a_restore_brings_sessions_back_and_undoes_no_erasure_or_revocation(
    owner, teammate, colleague, outsider, folder, capsys
):
    growing = said("Tab\tand \\N and \x00 and 修复")
    kept, scrubbed = owner.upload(growing), owner.upload(said(f"It is {SECRET}"))
    erased, encrypted, dropped = (owner.upload(said(text)) for text in "abc")
    outsider.upload(said("Globex"))
    share(kept, member=teammate.member)
    before = owner.transfer(kept.id)["entries"]
    call_command("backup", folder)

    owner.upload(growing.user("Later"))
    owner.upload(said("Later"))
    erase(erased)
    scrub(SECRET, actor=owner.member)
    encrypt_session(encrypted, actor=owner.member)
    erase_organization("Globex", actor=outsider.member)
    Share.objects.all().delete()
    colleague.member.keys.update(revoked_at=timezone.now())
    teammate.member.teams.clear()
    blobs.delete([blob.path for blob in Blob.objects.filter(session__in=[kept, dropped])])
    Session.objects.filter(id=dropped.id).delete()  # An accident: it leaves no tombstone.
    call_command("restore", folder)

    assert "Sessions: 4. Left out as erased since: 2." in capsys.readouterr().out
    assert set(Session.objects.all()) == {kept, scrubbed, encrypted, dropped}
    assert owner.transfer(kept.id)["entries"] == before
    assert owner.transfer(dropped.id)["entries"][0]["text"] == "c"
    assert SECRET not in json.dumps(owner.transfer(scrubbed.id))
    for path, _ in blobs.listing(blobs.folder_of(scrubbed)):
        assert SECRET.encode() not in blobs.get(Blob(path=path))
    assert all(blob.key_id for blob in encrypted.blob_set.all())
    assert owner.transfer(encrypted.id)["entries"][0]["text"] == "b"
    assert Organization.objects.get().name == "Acme"
    assert AuditEvent.objects.filter(event="session.erased").exists()
    assert list(blobs.listing(blobs.folder_of(erased))) == [] and Tombstone.objects.count() == 1
    assert teammate.get(f"sessions/{kept.id}/transfer").status_code == 404
    assert not teammate.member.teams.exists()
    assert colleague.get("me").status_code == 401
    assert owner.get("me").json()["restored_at"]
    assert owner.upload(said("Life goes on")).title == "Life goes on"


def test_another_services_sessions_are_replaced_only_when_asked(owner, folder, settings):
    session = owner.upload(said("Mine"))
    call_command("backup", folder)
    erase(session)
    other = owner.upload(said("Another's"))
    tables.query("UPDATE django_migrations SET applied = applied + '1 day'")

    with pytest.raises(StackError, match="another service"):
        call_command("restore", folder)
    assert Session.objects.get() == other and not Organization.objects.get().restored_at
    key, settings.MASTER_KEY = settings.MASTER_KEY, bytes(32)
    with pytest.raises(StackError, match="Set BACKSCROLL_MASTER_KEY"):
        call_command("restore", folder, exactly=True)
    settings.MASTER_KEY = key
    call_command("restore", folder, exactly=True)
    assert Session.objects.get() == session


def test_a_blob_deleted_during_a_backup_is_not_in_it(owner, folder, monkeypatch):
    kept, *doomed = (owner.upload(said(text)) for text in "abc")
    each_blob = take.each_blob

    def erase_meanwhile(fetch):
        """One goes before it is fetched, and the other after."""
        if not doomed:
            return each_blob(fetch)
        blobs.delete([blob.path for blob in doomed[0].blob_set.all()])
        missing = each_blob(fetch)
        while doomed:
            erase(doomed.pop())
        return missing

    monkeypatch.setattr(take, "each_blob", erase_meanwhile)
    call_command("backup", folder)
    saved = {name for name in verified_manifest(folder).sha256 if name.startswith("blobs/")}
    assert saved == {f"blobs/{blob.path}" for blob in kept.blob_set.all()}


def test_a_lost_blob_is_reported_and_the_rest_is_saved(owner, folder):
    path = owner.upload(said("a")).blob_set.first().path
    blobs.delete([path])
    with pytest.raises(CommandError, match=path):
        call_command("backup", folder, without_keys=True)
    assert verified_manifest(folder) and not (folder / "keys.json").exists()
    assert folder.stat().st_mode & 0o077 == 0
    with pytest.raises(StackError, match="already exists"):
        call_command("backup", folder)


def test_a_damaged_or_newer_backup_is_refused(owner, folder):
    with pytest.raises(StackError, match="not a finished backup"):
        call_command("restore", folder)
    owner.upload(said("a"))
    call_command("backup", folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    for change in ({"format": 2}, {"migrations": [["archive", "9999_later"]]}):
        (folder / "manifest.json").write_text(json.dumps(manifest | change))
        with pytest.raises(StackError, match="Update this server"):
            call_command("restore", folder)
    (folder / "tables/archive_session.zst").write_bytes(b"")
    with pytest.raises(StackError, match=r"archive_session\.zst is missing or damaged"):
        call_command("restore", folder)
