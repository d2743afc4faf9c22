"""Saves a small state of this version, which every later one must open. Never remake an old one.

Run it when a stored format changes:
python -m tests.e2e.support.isolated python -m tests.e2e.stored
"""

import json
import tarfile
import tempfile
from pathlib import Path

from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.e2e.stored.state import FOLDER, PORT, conversation
from tests.e2e.support.laptop import Laptop
from tests.support.server import running_server
from tests.support.waiting import eventually


def story(writer, name):
    transcript = writer(f"00000000-0000-4000-8000-{name.encode().hex():0>12}"[:36])
    for number in range(6):
        transcript.user(f"Make the {name} ledger balance, step {number}")
        transcript.shell("pytest", "AssertionError: off by one cent", 1)
        transcript.edit("ledger.py", "int(x)", "round(x)").shell("pytest", "1 passed")
        transcript.assistant("We decided to round half up, because receipts do.")
    return transcript


def fill(server, laptop, folder):
    key = server.adduser("owner@example.com", "Stored", team="Books")
    reader = server.adduser("reader@example.com", "Stored", team="Books")
    laptop.run("backscroll", "login", "--url", server.url, "--key", key)
    laptop.run("backscroll", "sensitive", "add", "LEDGER-[0-9]+")
    writers = {"shared": ClaudeTranscript, "secret": CodexTranscript, "erased": ClaudeTranscript}
    stories = {name: story(writer, name) for name, writer in writers.items()}
    for transcript in stories.values():
        (laptop.tmp / f"{transcript.session_id}.jsonl").write_bytes(transcript.to_bytes())
    laptop.run("backscroll", "sync", "--yes", "--wait", "all", laptop.tmp)
    ids = {name: transcript.session_id for name, transcript in stories.items()}
    api = server.api(key)
    laptop.run("backscroll", "share", ids["shared"], "--team", "Books")
    api.put(f"sessions/{ids['shared']}/title", json={"title": "Renamed"}).raise_for_status()
    api.put(f"sessions/{ids['secret']}/encryption").raise_for_status()
    api.delete(f"sessions/{ids['erased']}").raise_for_status()
    api.post("memories", json={"text": "Ledgers hold whole cents."}).raise_for_status()
    eventually(lambda: api.get("progress").json()["done"])
    artifacts = {
        name: api.get(f"sessions/{ids[name]}/transfer").json() for name in ("shared", "secret")
    }
    server.manage("backup", folder / "backup")
    server.down()

    waiting = story(ClaudeTranscript, "queued")
    (path := laptop.tmp / f"{waiting.session_id}.jsonl").write_bytes(waiting.to_bytes())
    event = {
        "session_id": waiting.session_id,
        "transcript_path": str(path),
        "cwd": str(laptop.repo),
    }
    foreground = {"BACKSCROLL_UPLOAD": "foreground"}
    laptop.run("backscroll-hook", "claude-code", "Stop", input=json.dumps(event), env=foreground)
    return {
        "keys": {"owner": key, "reader": reader},
        "ids": ids | {"queued": waiting.session_id},
        "conversations": {name: conversation(artifact) for name, artifact in artifacts.items()},
        "artifact": artifacts["shared"],
    }


with running_server(start=False, port=PORT) as server, tempfile.TemporaryDirectory() as root:
    server.up()
    laptop, folder = Laptop(root), Path(root, "state")
    folder.mkdir()
    (folder / "expected.json").write_text(json.dumps(fill(server, laptop, folder)))
    (laptop.home / ".backscroll").rename(folder / "laptop")
    target = FOLDER / f"{len(list(FOLDER.glob('*.tar.xz'))) + 1}.tar.xz"
    with tarfile.open(target, "x:xz") as archive:
        archive.add(folder, ".")
    print(f"Wrote {target}")
