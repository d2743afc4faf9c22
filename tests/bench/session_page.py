"""Times the first screen of a 5,000-message session on a real server, beside a short session's.

Usage: python -m tests.bench.session_page [--messages N]

Times are whole requests over loopback, so they are a little above the server's own.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from backend.transcripts.writers import ClaudeTranscript
from tests.support.environment import clean_environment
from tests.support.server import running_server
from tests.support.waiting import eventually

EMAIL = "reader@bench.test"
SHORT_MESSAGES = 100
TARGET_MS = 300
REPEATS = 15


def transcript_of(messages):
    """Prompts and replies with Markdown and code; their tool calls come on top of the count."""
    transcript = ClaudeTranscript()
    for turn in range(messages // 2):
        code = "".join(
            f"def step_{turn}_{n}(cart):\n    return cart.total * {n}\n" for n in range(5)
        )
        transcript.user(f"Step {turn}: the total in `cart_{turn}.py` is **wrong**. Find out why.")
        if turn % 2:
            transcript.shell(f"pytest -k step_{turn}", "test_cart.py::test_total PASSED\n" * 30)
        else:
            transcript.edit(f"cart_{turn}.py", code, code.replace("*", "+"))
        reply = (
            "## Cause\n" + "- The total is *rounded* twice, in `cart.total` and after tax.\n" * 5
        )
        transcript.assistant(f"{reply}\n```python\n{code}```", cache_read=300 * (turn % 500))
        if turn % 500 == 499:
            transcript.compact(f"Steps up to {turn} are done.")
    return transcript


def load(server, key, transcripts):
    with tempfile.TemporaryDirectory() as home:
        files = [Path(home, f"{each.session_id}.jsonl") for each in transcripts]
        for file, transcript in zip(files, transcripts, strict=True):
            file.write_bytes(transcript.to_bytes())
        subprocess.run(
            [Path(sys.executable).with_name("backscroll"), "sync", *files, "--wait", "all"],
            env=clean_environment(home) | {"BACKSCROLL_URL": server.url, "BACKSCROLL_API_KEY": key},
            capture_output=True,
            check=True,
        )


def is_ready(browser):
    with contextlib.suppress(httpx.TransportError):
        return browser.get("/readyz").is_success


def milliseconds(browser, url):
    start = time.perf_counter()
    browser.get(url).raise_for_status()
    return (time.perf_counter() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    count = parser.parse_args().messages
    transcripts = [transcript_of(count), transcript_of(SHORT_MESSAGES)]
    with (
        running_server(WEB_CONCURRENCY="1", BACKSCROLL_EMBEDDINGS="false") as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as browser,
    ):
        api = server.api(key := server.adduser(EMAIL, "Bench"))
        load(server, key, transcripts)
        long, short = (
            "/sessions/" + api.get(f"sessions/{each.session_id}/identity").json()["session_id"]
            for each in transcripts
        )
        browser.get(server.sign_in_link(EMAIL))
        server.kill("web")
        eventually(lambda: is_ready(browser), "a new web process")
        times = {"First request of a process": [milliseconds(browser, long)]}
        for name, url in {
            f"{count:,} messages": long,
            "From the middle": f"{long}?start={count}",
            "At the end": f"{long}?before={10 * count}",
            "Prose only": f"{long}?prose=1",
            f"{SHORT_MESSAGES} messages": short,
            "Its summary, fetched afterwards": f"{long}/summary",
        }.items():
            times[name] = [milliseconds(browser, url) for _ in range(REPEATS)]
    baseline = statistics.median(times[f"{SHORT_MESSAGES} messages"])
    print(f"{f'Target: {TARGET_MS} ms':34}{'median':>9}{'worst':>9}{'to short':>10}")
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name:34}{median:6.0f} ms{max(taken):6.0f} ms{median / baseline:9.1f}x")


if __name__ == "__main__":
    main()
