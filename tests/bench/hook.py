"""What capture costs the laptop: a hook's time, a late turn's cost, and memory."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.installer.programs import hook_command
from tests.support.environment import clean_environment
from tests.support.server import running_server

# Lets the last hook's child finish its work, as the time between real turns does.
PAUSE_SECONDS = 0.4
FILLER = "an ordinary line of a tool's output\n"


class Session:
    def __init__(self, root, url, key):
        self.folder = Path(tempfile.mkdtemp(dir=root))
        (self.folder / ".git").mkdir()
        (self.folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
        self.env = clean_environment(self.folder / "home")
        self.env |= {"BACKSCROLL_URL": url, "BACKSCROLL_API_KEY": key}
        self.env["BACKSCROLL_INJECT"] = "none"  # Hints wait for the server by design.
        self.chat = ClaudeTranscript(cwd=str(self.folder))
        self.path = self.folder / "chat.jsonl"

    def add_turn(self, text="Carry on", output_lines=30):
        self.chat.user(text).shell("make", FILLER * output_lines).assistant("That went well.")
        with self.path.open("ab") as file:
            file.write(self.chat.to_bytes())
        del self.chat.rows[:]

    def grow(self, megabytes):
        while not self.path.exists() or self.path.stat().st_size < megabytes * 1e6:
            self.add_turn(output_lines=10_000)

    def run(self, command, **variables):
        """Wall seconds, and the resources used by what the assistant waits for."""
        fields = {"session_id": self.chat.session_id, "transcript_path": str(self.path)}
        payload = json.dumps(fields | {"cwd": str(self.folder), "prompt": "Carry on with it"})
        started = time.perf_counter()
        process = subprocess.Popen(
            command, env=self.env | variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        with process.stdin, process.stdout:
            os.write(process.stdin.fileno(), payload.encode())
            process.stdin.close()
            process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        return time.perf_counter() - started, usage

    def hook(self, event="Stop", **variables):
        registered = hook_command("claude-code", event, portable=False).posix
        return self.run(["sh", "-c", registered], **variables)


def cpu(usage):
    return usage.ru_utime + usage.ru_stime


def hook_time(name, session, runs, event="Stop", pause=PAUSE_SECONDS):
    bare, hooked = [], []
    for _ in range(runs):
        session.add_turn()
        bare.append(session.run([sys.executable, "-c", "pass"]))
        hooked.append(session.hook(event))
        time.sleep(pause)
    wall = [median(seconds for seconds, _ in each) for each in (hooked, bare)]
    used = [median(cpu(usage) for _, usage in each) for each in (hooked, bare)]
    print(
        f"{event}, {name}: {wall[0] * 1000:.0f} ms, {wall[0] / wall[1]:.1f} bare Python starts "
        f"({used[0] / used[1]:.1f} by CPU time)"
    )


def turn_cost(session, api, number):
    """Seconds from the hook to a search that finds the turn, and the uploader's CPU seconds."""
    waits, costs = [], []
    for attempt in range(5):
        word = f"zebra{number}x{attempt}"
        session.add_turn(word)
        started = time.perf_counter()
        costs.append(cpu(session.hook(BACKSCROLL_UPLOAD="foreground")[1]))
        while not api.post("/search", json={"query": f'"{word}"'}).json()["sessions"]:
            time.sleep(0.05)
        waits.append(time.perf_counter() - started)
    wait, cost = median(waits), median(costs)
    print(f"turn {number}: searchable in {wait:.2f} s; {cost * 1000:.0f} ms of the laptop's CPU")
    return wait, cost


def late_turn(session, api):
    results, turns = [], 0
    for number in (10, 1000):
        for _ in range(number - turns):
            session.add_turn()
        turns = number
        session.hook(BACKSCROLL_UPLOAD="foreground")
        while not api.get("/progress").json()["searchable"]:
            time.sleep(0.2)
        results.append(turn_cost(session, api, number))
    ratios = [late / early for early, late in zip(*results, strict=True)]
    print(f"turn 1000 against turn 10: {ratios[0]:.2f} in time, {ratios[1]:.2f} in laptop CPU")


def memory(name, session):
    # A process started from this one would be charged with this one's memory.
    probe = (
        "import os, resource, sys; os.system(sys.argv[1]); "
        "open(sys.argv[2], 'w').write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))"
    )
    command, result = hook_command("claude-code", "Stop", portable=False), session.folder / "peak"
    _, usage = session.run(
        [sys.executable, "-c", probe, command.posix, result], BACKSCROLL_UPLOAD="foreground"
    )
    waiting = len(list(session.folder.glob("home/.backscroll/spool/*/waiting/*")))
    megabytes = int(result.read_text()) / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{name}: {megabytes:.0f} MB at peak, {cpu(usage):.1f} CPU s, {waiting} parcels unsent")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=11, help="hooks timed in each case")
    parser.add_argument("--megabytes", type=int, default=200, help="of the longest transcript")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root,
        running_server() as server,
    ):
        key, runs = server.adduser("bench@example.com", "Bench"), arguments.runs
        with server.api(key) as api:
            late_turn(Session(root, server.url, key), api)
        session = Session(root, server.url, key)
        for event in ("Stop", "PostToolUse", "SessionStart", "UserPromptSubmit"):
            hook_time("server up", session, runs, event)
        hook_time("server up, with no pause", session, runs * 3, pause=0)
        with socket.create_server(("127.0.0.1", 0)) as silent:
            address = f"http://127.0.0.1:{silent.getsockname()[1]}"
            hook_time("server hanging", Session(root, address, key), runs)
        hook_time("server down", Session(root, address, key), runs)

        wide, long = Session(root, server.url, key), Session(root, server.url, key)
        long.grow(arguments.megabytes)
        wide.add_turn(output_lines=60_000_000 // len(FILLER))
        memory("a 60 MB line", wide)
        memory(f"a {arguments.megabytes} MB transcript", long)
        server.down()
        for number in range(20_000):
            (long.folder / f"file-{number}").touch()
        hook_time(f"{arguments.megabytes} MB session, 20,000 files", long, runs)


if __name__ == "__main__":
    main()
