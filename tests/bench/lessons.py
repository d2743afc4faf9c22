"""What a corpus yields as memories, and what injection adds to a hook's time.

Usage: python -m tests.bench.lessons [--corpus DIR] [--list]
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from backend.memory.promoted.findings import findings_in
from backend.transcripts.model import Records
from backend.transcripts.parsing import CLIENTS, parse
from tests.support.environment import clean_environment

RUNS = 9
# The hook up to its answer. What follows is a fork, whose child would disturb the next run.
HOOK = """
import os, sys
from hooks_installer import hook
hook._answer(hook.HookCall("claude-code", "UserPromptSubmit", sys.stdin.buffer.read()))
os._exit(0)
"""


def report_yield(corpus, is_listed):
    kinds, sessions, seconds = {}, 0, 0.0
    for client in CLIENTS:
        for path in sorted(corpus.glob(f"public/{client}/**/*.jsonl")):
            if "subagents" not in path.parts and not path.name.startswith("agent-"):
                batch = Records("transcript", 1, 0, path.read_bytes().splitlines())
                entries = parse(client, None, [batch], source_id="s").entries
                start, sessions = time.process_time(), sessions + 1
                kinds |= {finding.text: finding.kind for finding in findings_in(entries)}
                seconds += time.process_time() - start
    for text, kind in kinds.items() if is_listed else ():
        print(f"{kind}: {text}")
    print(f"{len(kinds)} memories from {sessions} files in {seconds:.1f} CPU-s")
    print(dict(Counter(kinds.values())))


class Instant(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" + json.dumps(self.server.answer).encode())


def milliseconds(script, home, **variables):
    """The median CPU time, after a run that compiles and one that starts any pause."""
    env = clean_environment(home) | {"PYTHONPYCACHEPREFIX": home, "PYTHONDONTWRITEBYTECODE": ""}
    payload = json.dumps({"session_id": "s", "prompt": "How do I deploy to staging?"}).encode()
    times = []
    for _ in range(RUNS + 2):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, "-c", script]
        subprocess.run(command, input=payload, env=env | variables, capture_output=True, check=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return 1000 * statistics.median(times[2:])


def report_hook():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Instant)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    login = {"BACKSCROLL_URL": f"http://127.0.0.1:{server.server_port}", "BACKSCROLL_API_KEY": "k"}
    login["BACKSCROLL_INJECT_WAIT_SECONDS"] = "10"
    cases = [
        ("injection off", None, {"BACKSCROLL_INJECT": "none"}),
        ("no hint", {"text": "", "ids": []}, {}),
        ("a hint", {"text": "A lesson", "ids": []}, {}),
        ("paused after a failure", None, {}),
    ]
    with tempfile.TemporaryDirectory() as home:
        bare = milliseconds("pass", home)
        print(f"A bare Python start: {bare:.0f} ms of CPU")
        for name, server.answer, variables in cases:
            taken = milliseconds(HOOK, home, **login, **variables)
            print(f"A prompt's hook, {name}: {taken:.0f} ms, {taken / bare:.1f}x")


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--corpus", type=Path)
    arguments.add_argument("--list", action="store_true", help="print every memory")
    given = arguments.parse_args()
    if given.corpus:
        report_yield(given.corpus, given.list)
    report_hook()


if __name__ == "__main__":
    main()
