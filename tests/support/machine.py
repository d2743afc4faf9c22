"""A laptop inside the test's process: real hooks and commands, and a network that can fail."""

import json
import subprocess
import threading
from pathlib import Path

import httpx
import zstandard

from hooks_installer import hook
from hooks_installer.capture import delivery
from tests.support.mcp import DjangoTransport, Laptop


class Network:
    """Carries requests to this process's Django, unless `fault(request)` answers or raises."""

    def __init__(self, monkeypatch):
        from django.db import connections

        self.fault = None
        self.uploads = []
        self._connection = connections["default"]
        self._one_at_a_time = threading.RLock()
        monkeypatch.setattr(self._connection, "_thread_sharing_count", 1)
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda _, r: self._carry(r))

    def deliver(self, request):
        from django.db import connections

        connections["default"] = self._connection  # Uploading threads join the test's transaction.
        return DjangoTransport().handle_request(request)

    def _carry(self, request):
        with self._one_at_a_time:
            if request.url.path.endswith("/uploads"):
                self.uploads.append(zstandard.decompress(request.read()))
            return (self.fault and self.fault(request)) or self.deliver(request)


def offline(request):
    raise httpx.ConnectError("Network is unreachable")


def refusal(status, code="refused", **headers):
    problem = {"code": code, "detail": f"Refused with {status}."}
    return lambda request: httpx.Response(status, json=problem, headers=headers)


class Machine(Laptop):
    def __init__(self, monkeypatch, capsys, folder):
        super().__init__(monkeypatch, capsys)
        self.network = Network(monkeypatch)
        self.project = folder / "shop"
        self.project.mkdir()
        self.switch_to("first-laptop")
        monkeypatch.chdir(self.project)
        monkeypatch.setenv("BACKSCROLL_UPLOAD", "foreground")
        monkeypatch.setattr(delivery, "RETRY_PAUSES_SECONDS", (0,))
        monkeypatch.setattr("hooks_installer.capture.live.LATE_WRITE_PAUSES_SECONDS", ())
        monkeypatch.setattr(hook, "RESPONDERS", {"start": ("hooks_installer.inline.outage",)})

    def switch_to(self, name):
        self.home = self.project.parent / name
        self._monkeypatch.setenv("BACKSCROLL_HOME", str(self.home))

    def save(self, transcript, path=None):
        """Writes a transcript where its assistant would."""
        name = f"{transcript.session_id}.jsonl"
        if transcript.client == "codex":
            own = Path.home() / f".codex/sessions/rollout-{transcript.agent_id}{name}"
        elif transcript.agent_id:
            folder = Path.home() / ".claude/projects/shop" / transcript.session_id
            own = folder / f"subagents/agent-{transcript.agent_id}.jsonl"
        else:
            own = Path.home() / ".claude/projects/shop" / name
        return write(path or own, transcript.to_bytes())

    def turn(self, transcript, event="Stop", *, save=True, **fields):
        """Saves a transcript and fires a hook for it. Returns its path."""
        path = self.save(transcript) if save is True else save
        fields = {"session_id": transcript.session_id, "transcript_path": str(path)} | fields
        self.hook(transcript.client, event, **{"cwd": transcript.cwd} | fields)
        return path

    def hook(self, client, event, /, *flags, **payload):
        """Returns what the hook printed."""
        self._capsys.readouterr()
        hook.run([client, event, *flags], json.dumps(payload).encode())
        return self._capsys.readouterr().out

    @property
    def waiting(self):
        return list(self.home.glob("spool/*/waiting/*.parcel"))

    @property
    def log(self):
        path = self.home / "hook.log"
        return path.read_text() if path.exists() else ""

    def stored_bytes(self):
        """All that the client has written to disk, with parcels unpacked."""
        files = [path.read_bytes() for path in self.home.rglob("*") if path.is_file()]
        packed = [path.read_bytes().partition(b"\n")[2] for path in self.waiting]
        return b"\n".join([*files, *map(zstandard.decompress, packed)])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    elif isinstance(content, dict):
        content = json.dumps(content, indent=2)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    )


def held(source_id, stream="transcript", **filters):
    """The originals that the server holds of a stream: one value a device and generation."""
    from backend.archive import blobs
    from backend.archive.models import Segment, Stream

    streams = Stream.objects.filter(session__source_id=source_id, name=stream, **filters)
    return [
        b"".join(
            data
            for _, data in blobs.read_segments(
                Segment.objects.filter(stream=each).select_related("blob").order_by("start")
            )
        )
        for each in streams.order_by("id")
    ]


def events(source_id):
    """The names in a session's `hooks` stream."""
    return [json.loads(line)["event"] for line in b"".join(held(source_id, "hooks")).splitlines()]
