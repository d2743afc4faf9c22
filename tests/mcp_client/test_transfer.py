import hashlib
import json
import os
import stat
from pathlib import Path

import httpx
import pytest

from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.account.home import home
from hooks_installer.errors import BackscrollError
from tests.support.mcp import DjangoTransport


@pytest.fixture
def session(owner):
    return owner.upload(ClaudeTranscript().user("Keep this " * 200), run=False)


def saved():
    return sorted(path.name for path in (home() / "transfers").iterdir())


def test_a_verified_transfer_is_for_its_owner_alone(owner, session, on_laptop):
    result = on_laptop(owner).command("transfer", session.source_id[:8], "--json")
    path = Path(result["artifact_path"])
    assert result["complete"] and result["gaps"] == []
    assert result["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert json.loads(path.read_bytes())["entries"][0]["text"] == "Keep this " * 200
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]


def broken_off(content):
    yield content[:100]
    raise httpx.ReadError("reset")


@pytest.mark.parametrize(
    ("manifest", "damage", "cause"),
    [
        ({}, lambda content: content.replace(b"Keep", b"Drop"), "SHA-256"),
        ({}, lambda content: content[:-1], "SHA-256"),
        ({}, lambda content: content + b" ", "more than"),
        ({}, broken_off, "reset"),
        ({"session_id": "../../elsewhere"}, bytes, "manifest"),
        ({"schema_version": 2}, bytes, "Update"),
        ({"byte_size": 2**40}, bytes, "SESSION_TRANSFER_MAX_BYTES"),
    ],
)
def test_an_invalid_download_leaves_no_file(
    owner, session, on_laptop, monkeypatch, manifest, damage, cause
):
    handle = DjangoTransport.handle_request

    def tamper(transport, request):
        response = handle(transport, request)
        if header := response.headers.get("Backscroll-Manifest"):
            headers = {"Backscroll-Manifest": json.dumps(json.loads(header) | manifest)}
            return httpx.Response(200, headers=headers, content=damage(response.content))
        return response

    monkeypatch.setattr(DjangoTransport, "handle_request", tamper)
    with pytest.raises(BackscrollError, match=cause):
        on_laptop(owner).tool("transfer_session", session_id=str(session.id))
    assert saved() == []


@pytest.mark.parametrize(("limit", "cause"), [("1000", "larger than"), ("1 MB", "whole number")])
def test_the_laptops_own_limit_holds(owner, session, on_laptop, monkeypatch, limit, cause):
    monkeypatch.setenv("SESSION_TRANSFER_MAX_BYTES", limit)
    error = on_laptop(owner).command("transfer", session.id, status=1)
    assert cause in error and "SESSION_TRANSFER_MAX_BYTES" in error


def test_each_transfer_deletes_up_to_a_hundred_expired_artifacts(owner, session, on_laptop):
    folder = home() / "transfers"
    folder.mkdir(parents=True)
    for name in (*(f"old-{number}.json" for number in range(103)), "notes.txt"):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    (folder / "recent.json").touch()
    on_laptop(owner).tool("transfer_session", session_id=str(session.id))
    assert sum(name.startswith("old-") for name in saved()) == 3
    assert {"notes.txt", "recent.json"} < set(saved())
