"""The memory that a large transfer adds to the web server and to the client. Needs Linux."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from backend.transcripts.writers import ClaudeTranscript
from tests.support.environment import clean_environment
from tests.support.server import running_server

MIB = 2**20


def write_session(path, mebibytes, result_bytes):
    chance, transcript = random.Random(1), ClaudeTranscript(path.stem).user("Read the logs")
    # An entry's own fields take about this much of the artifact.
    for number in range(int(mebibytes * MIB / (result_bytes + 1000)) + 1):
        transcript.tool("Fetch", {"page": number}, chance.randbytes(result_bytes // 2).hex())
    path.write_bytes(transcript.to_bytes())


def kibibytes(pid, field):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0])


def transfer(name, environment):
    """The result, and the client's peak memory in MB."""
    command = [Path(sys.executable).with_name("backscroll"), "transfer", name, "--json"]
    # A new process starts from its parent's peak, and this probe's is small.
    probe = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    probe += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", probe, *command], env=environment, capture_output=True, check=True
    )
    return json.loads(done.stdout), int(done.stderr) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=90)
    options = parser.parse_args()
    shapes = {
        "tiny": (0, 1000),
        "small-results": (options.mebibytes, 4000),
        "large-results": (options.mebibytes - 1, MIB),
    }
    with (
        running_server(BACKSCROLL_EMBEDDINGS="false") as server,
        tempfile.TemporaryDirectory() as root,
    ):
        key = server.adduser("bench@example.com", "Bench")
        environment = clean_environment(root) | {
            "BACKSCROLL_URL": server.url,
            "BACKSCROLL_API_KEY": key,
        }
        for name, shape in shapes.items():
            write_session(Path(root, f"{name}.jsonl"), *shape)
        sync = [
            Path(sys.executable).with_name("backscroll"),
            "sync",
            "--yes",
            "--wait",
            "searchable",
        ]
        subprocess.run([*sync, root], env=environment, capture_output=True, check=True)
        server.kill("web")  # A fresh process has no freed memory to use again.
        _, client_base = transfer("tiny", environment)
        master = server.pid("web")
        workers = Path(f"/proc/{master}/task/{master}/children").read_text().split()
        for name in list(shapes)[1:]:
            before = {pid: kibibytes(pid, "VmRSS") for pid in workers}
            for pid in workers:
                Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak.
            began = time.monotonic()
            result, client = transfer(name, environment)
            added = max(kibibytes(pid, "VmHWM") - rss for pid, rss in before.items()) / 1000
            print(
                f"{name}: {result['byte_size'] / MIB:.0f} MiB in {time.monotonic() - began:.1f} s; "
                f"the server grew by {added:.0f} MB, the client by {client - client_base:.0f} MB"
            )


if __name__ == "__main__":
    main()
