"""Compression: tokens removed and harm done on a corpus, and what the hook costs."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from msgspec.structs import asdict

from backend.insights.replay.simulation import replay
from backend.transcripts.model import Records
from backend.transcripts.parsing import parse
from hooks_installer.compression import MECHANISMS
from tests.support.environment import clean_environment
from tests.support.outputs import passing_tests, source
from tests.support.server import running_server

CLIENTS = ("claude-code", "codex", "copilot-cli")
RESULT_CHARS = 30_000
HOOK_RUNS = 11
# Lets the last hook's detached child finish, so that it does not slow the next run.
CHILD_SECONDS = 0.3


def sessions(corpus, client):
    """Each transcript's entries, with history that an earlier file holds marked as copied."""
    known = set()
    for path in sorted((corpus / "public" / client).rglob("*.jsonl")):
        records = Records("transcript", 1, 0, path.read_bytes().splitlines())
        agent_id = path.stem.removeprefix("agent-") if path.stem.startswith("agent-") else ""
        source_id = path.stem[-36:]
        entries = parse(client, None, [records], source_id=source_id, agent_id=agent_id).entries
        for entry in entries:
            entry.copied = entry.copied or entry.fingerprint in known
        known.update(
            entry.fingerprint for entry in entries if entry.fingerprint and not entry.copied
        )
        yield entries


def savings(corpus, client):
    sums, credits = Counter(), Counter()
    for entries in sessions(corpus, client):
        [measured] = replay(entries, client, [MECHANISMS])
        sums.update(asdict(measured.total) | asdict(measured.harm), live=measured.live_removed)
        credits.update(measured.by_mechanism)

    def share(tokens):
        return f"{tokens / max(sums['tokens'], 1):.1%}"

    print(
        f"{client}: {share(sums['removed'])} of {sums['tokens']:,} tool-result tokens removed, "
        f"{share(sums['live'])} live "
        f"({', '.join(f'{name} {share(credits[name])}' for name in MECHANISMS)}); "
        f"hidden: {sums['error_lines_hidden']} of {sums['error_lines']} error lines, "
        f"the old text of {sums['edits_with_hidden_text']} of {sums['edits']} edits"
    )


def hook_cost(home):
    """Against a full window, by turns with a bare start. Nothing is uploaded: there is no login."""
    environment = clean_environment(home)
    programs = Path(sys.executable).parent
    subprocess.run(
        [programs / "backscroll", "install", "--compress"], env=environment, capture_output=True
    )

    def timed(command, payload=b""):
        started = time.perf_counter()
        reply = subprocess.run(command, input=payload, env=environment, capture_output=True).stdout
        return time.perf_counter() - started, reply

    def hook(command, output):
        payload = {
            "session_id": "bench",
            "cwd": str(home),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_response": {"stdout": output[:RESULT_CHARS], "stderr": ""},
        }
        arguments = [programs / "backscroll-hook", "claude-code", "PostToolUse"]
        return timed(arguments, json.dumps(payload).encode())

    for number in range(40):
        hook(f"cat old{number}.py", source(f"old{number}", 1000))
    kinds = {
        "a file read again": lambda n: (f"cat old{n + 10}.py", source(f"old{n + 10}", 1000)),
        "a test run": lambda n: (f"pytest -k {n}", passing_tests(1000)),
        "a long log": lambda n: (f"./import {n}", source(f"log{n}", 1000)),
    }
    for name, make in kinds.items():
        bare, hooked = [], []
        for number in range(HOOK_RUNS):
            time.sleep(CHILD_SECONDS)
            bare.append(timed([sys.executable, "-c", "pass"])[0])
            seconds, reply = hook(*make(number))
            assert b"lcm_expand" in reply
            hooked.append(seconds)
        ratio = statistics.median(hooked) / statistics.median(bare)
        print(f"the hook on 30 KB of {name}: {ratio:.1f} bare Python starts")


def through_a_server(corpus, server, home):
    """Imports the corpus, then replays it as a person would."""
    key = server.adduser("bench@example.test", "Bench")
    login = {"BACKSCROLL_URL": server.url, "BACKSCROLL_API_KEY": key}

    def backscroll(*arguments):
        command = [Path(sys.executable).with_name("backscroll"), *arguments]
        started = time.perf_counter()
        done = subprocess.run(command, env=clean_environment(home) | login, capture_output=True)
        return done.stdout, time.perf_counter() - started

    backscroll("sync", corpus / "public", "--yes", "--wait", "searchable")
    for name in ("first replay, beside the import's other work", "cached replay"):
        printed, seconds = backscroll("replay", "--days", "36500", "--json")
        print(f"{name}: {seconds:.1f} s")
    report = json.loads(printed)
    funnel, shares = report["eligibility"], {row["name"]: row["pct"] for row in report["by_client"]}
    print(f"{funnel['eligible']} of {funnel['considered']} sessions: {shares}, {report['harm']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--server", action="store_true", help="also time it on a real server")
    arguments = parser.parse_args()
    corpus = arguments.corpus
    started = time.process_time()
    for client in CLIENTS:
        savings(corpus, client)
    print(f"parsing and replaying took {time.process_time() - started:.1f} CPU-seconds")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        hook_cost(Path(home))
        if arguments.server:
            with running_server() as server:
                through_a_server(corpus, server, Path(home))


if __name__ == "__main__":
    main()
