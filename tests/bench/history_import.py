"""History import, from files to keyword-searchable, beside agentsview on the same files."""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench._corpus import sync, transcripts
from tests.support import processes
from tests.support.environment import cache_dir, clean_environment
from tests.support.server import running_server

AGENTSVIEW = "agentsview==0.46.1"
SERVICES = ("web", "worker", "postgres", "seaweedfs", "slow-worker")


def install_agentsview():
    venv = cache_dir() / AGENTSVIEW.replace("==", "-")
    if not (venv / "bin/agentsview").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", AGENTSVIEW], check=True)
    return venv / "bin/agentsview"


def lay_out(source, folder):
    """Copies the Claude Code and Codex files to where agentsview expects them."""
    size = 0
    for client in ("claude-code", "codex"):
        for file in sorted((source / client).rglob("*.jsonl")):
            inside = file.relative_to(source / client)
            if client == "codex":
                name = f"sessions/2026/01/01/rollout-2026-01-01T00-00-00-{file.stem[-36:]}.jsonl"
            else:
                kept = 3 if file.parent.name == "subagents" else 1
                name = (
                    f"projects/-{'-'.join(inside.parts[:-kept])}/{'/'.join(inside.parts[-kept:])}"
                )
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / name)
            size += file.stat().st_size
    return size


def timed(function):
    """Seconds on the clock, and of CPU in the commands that it ran."""

    def now():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), children.ru_utime + children.ru_stime

    before = now()
    function()
    return [end - start for start, end in zip(before, now(), strict=True)]


def run_agentsview(program, folder, home):
    variables = {
        "AGENTSVIEW_DATA_DIR": f"{home}/data",
        "CLAUDE_PROJECTS_DIR": f"{folder}/projects",
        "CODEX_SESSIONS_DIR": f"{folder}/sessions",
        "AGENTSVIEW_NO_DAEMON": "1",
        "AGENTSVIEW_TELEMETRY_ENABLED": "0",
        "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    }
    environment = clean_environment(home) | variables
    subprocess.run([program, "sync"], env=environment, cwd=home, capture_output=True, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    corpus = parser.parse_args().corpus
    program = install_agentsview()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        megabytes = lay_out(transcripts(corpus), Path(folder)) / 1e6
        theirs, their_cpu = timed(lambda: run_agentsview(program, folder, home))
        with running_server() as server:
            key = server.adduser("bench@example.test", "Bench")
            before = {name: processes.cpu_seconds(server.pid(name)) for name in SERVICES}
            ours, client_cpu = timed(lambda: sync(server, key, folder, "searchable"))
            cpu = {n: processes.cpu_seconds(server.pid(n)) - before[n] for n in SERVICES}
    print(f"agentsview: {megabytes / theirs:.1f} MB/s, {theirs:.1f} s, {their_cpu:.1f} CPU s")
    print(
        f"Backscroll: {megabytes / ours:.1f} MB/s, {ours:.1f} s: {theirs / ours:.2f} of its speed"
    )
    spent = ", ".join(f"{name} {s:.1f}" for name, s in ({"client": client_cpu} | cpu).items())
    print(f"CPU seconds for {megabytes:.0f} MB: {spent}")


if __name__ == "__main__":
    main()
