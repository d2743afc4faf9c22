"""Many laptops on one `up`, with two web processes and two workers; then a backfill beside a live
session. The load generator shares the machine. `--full` takes five minutes, then imports 1 GB.

A turn is a request, a file read, a command, an edit and a reply, cut from Python's own library.
"""

import argparse
import functools
import json
import random
import re
import statistics
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import httpx
import psycopg

from backend.transcripts.writers import ClaudeTranscript
from tests.support import processes
from tests.support.server import api_client, running_server
from tests.support.uploads import upload_body

TURN_EVERY_SECONDS = 20
SEARCHES_A_SECOND = 2
MEMORY_EVERY_SECONDS = 30
BACKFILL_SESSION_BYTES = 4 * 2**20
ADD_MEMBERS = """
import json
from backend.accounts.keys import create_key
from backend.accounts.people import add_member
members = [add_member(f"dev{{n}}@example.com", f"Team {{n % {teams}}}") for n in range({laptops})]
members += [add_member(f"{{name}}@example.com", name) for name in ("live", "backfill")]
print(json.dumps([create_key(member, "Laptop", actor=member)[1] for member in members]))
"""


@functools.cache
def library():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code = "".join(file.read_text(errors="replace") for file in files)
    return [file.name for file in files], code, " ".join(re.findall(r"# ([A-Za-z].{30,})", code))


def piece(chance, text, length):
    start = chance.randrange(len(text) - length)
    return text[start : start + length]


class Author:
    def __init__(self, seed):
        self._chance = random.Random(seed)
        self._transcript = ClaudeTranscript(f"00000000-0000-4000-8000-{seed:012d}")
        self.sent_bytes = 0

    def turn(self, word=""):
        names, code, prose = library()
        cut, path = functools.partial(piece, self._chance), self._chance.choice(names)
        transcript = self._transcript
        del transcript.rows[:-1]
        earlier = len(transcript.to_bytes())
        transcript.user(f"{word} {cut(prose, 200)}").read(path, cut(code, 4000))
        transcript.shell(f"grep -n def {path}", cut(code, 1500))
        transcript.edit(path, cut(code, 200), cut(code, 300)).assistant(cut(prose, 600))
        return transcript.to_bytes()[earlier:]

    def upload(self, content, live=True):
        segments = [({"start": self.sent_bytes}, content)]
        self.sent_bytes += len(content)
        labels = {"cwd": "/src/shop", "repository_root": "/src/shop"}
        session_id = self._transcript.session_id
        return upload_body("claude-code", session_id, segments, live=live, labels=labels)


def schedule(keys, seconds):
    """Yields (second, kind, key, request), with each body made before the clock starts."""
    chance = random.Random(1)
    for number, key in enumerate(keys):
        author, at = Author(number), chance.uniform(0, TURN_EVERY_SECONDS)
        while at < seconds:
            body = author.upload(author.turn())
            yield at, "upload", key, {"method": "POST", "url": "uploads", "content": body}
            at += TURN_EVERY_SECONDS
    for number in range(seconds * SEARCHES_A_SECOND):
        query = {"query": " ".join(piece(chance, library()[2], 60).split()[1:-1])}
        request = {"method": "GET", "url": "search", "params": query}
        yield number / SEARCHES_A_SECOND, "search", chance.choice(keys), request


def megabytes_of(pids):
    return {name: processes.memory_bytes(pid) >> 20 for name, pid in pids.items()}


def steady_load(server, keys, seconds):
    plan = sorted(schedule(keys, seconds), key=lambda call: call[0])
    pids = server.home.read("run/pids")
    # Like a hook, each call opens a connection of its own.
    api = api_client(server.url, "", limits=httpx.Limits(max_keepalive_connections=0))

    def call(due, kind, key, request):
        """Timed from when it was due, so that a stalled server cannot hide its queue."""
        try:
            ok = api.request(**request, headers={"Authorization": f"Bearer {key}"}).is_success
        except httpx.TransportError:
            ok = False
        return kind, ok, time.monotonic() - due

    cpu_before = {name: processes.cpu_seconds(pid) for name, pid in pids.items()}
    calls, memory, started = [], [], time.monotonic()
    with api, ThreadPoolExecutor(64) as pool:
        for at, *details in plan:
            time.sleep(max(0, started + at - time.monotonic()))
            calls.append(pool.submit(call, started + at, *details))
            if at >= (len(memory) + 1) * MEMORY_EVERY_SECONDS:
                memory.append(pool.submit(megabytes_of, pids))
    results = [each.result() for each in calls]
    print(f"errors: {sum(not ok for _, ok, _ in results)} of {len(results)} calls")
    for kind in ("upload", "search"):
        cuts = statistics.quantiles([took * 1000 for k, _, took in results if k == kind], n=100)
        print(f"{kind}: p50 {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms, p99 {cuts[98]:.0f} ms")
    samples = [*(each.result() for each in memory), megabytes_of(pids)]
    print(f"memory every {MEMORY_EVERY_SECONDS} s, MB:", *(sum(each.values()) for each in samples))
    for name in pids:
        print(f"  {name}:", *(each[name] for each in samples))
    turns = sum(kind == "upload" for kind, _, _ in results)
    spent = {name: processes.cpu_seconds(pid) - cpu_before[name] for name, pid in pids.items()}
    print(
        "CPU ms a turn, searches included:", {n: round(s / turns * 1000) for n, s in spent.items()}
    )
    print("owed at the end, as (stage, sessions, seconds late):", owed(server))
    return all(ok for _, ok, _ in results)


def sql(server, statement):
    with psycopg.connect(server.home.read("environment")["DATABASE_URL"]) as connection:
        return connection.execute(statement).fetchall()


def owed(server):
    late = "extract(epoch FROM now() - min(due_at))::int"
    due = "FROM archive_work WHERE due_at < now() GROUP BY 1"
    return sql(server, f"SELECT stage, count(*), {late} {due}")


def seconds_until_found(api, author, word):
    body, started = author.upload(author.turn(word)), time.monotonic()
    api.post("uploads", content=body).raise_for_status()
    while not api.get("progress").json()["searchable"]:
        time.sleep(0.05)
    found = api.get("search", params={"query": word}).json()["sessions"]
    assert word in json.dumps(found), "A turn that was called searchable was not found."
    return time.monotonic() - started


def upload_history(url, key, megabytes):
    with api_client(url, key) as api:
        for number in range(max(1, megabytes * 10**6 // BACKFILL_SESSION_BYTES)):
            author, content = Author(10**6 + number), bytearray()
            while len(content) < BACKFILL_SESSION_BYTES:
                content += author.turn()
            api.post(
                "uploads", content=author.upload(bytes(content), live=False)
            ).raise_for_status()


def backfill(server, live_key, history_key, megabytes):
    author, words = Author(10**5), (f"marker{number}x" for number in range(10**6))
    with server.api(live_key) as live, server.api(history_key) as history:
        alone = [seconds_until_found(live, author, next(words)) for _ in range(5)]
        beside, started = [], time.monotonic()
        with ProcessPoolExecutor(1) as pool:
            sending = pool.submit(upload_history, server.url, history_key, megabytes)
            while not (sending.done() and history.get("progress").json()["searchable"]):
                beside.append(seconds_until_found(live, author, next(words)))
                time.sleep(1)
            sending.result()
    print(f"backfill: {megabytes} MB searchable after {time.monotonic() - started:.0f} s")
    print(
        f"a live turn is searchable after {statistics.median(alone):.2f} s alone; beside the "
        f"backfill, median {statistics.median(beside):.2f} s and worst {max(beside):.2f} s"
    )
    ((originals, stored, database),) = sql(
        server,
        "SELECT sum(original_bytes), (SELECT sum(stored_bytes) FROM archive_blob),"
        " pg_database_size(current_database()) FROM archive_session",
    )
    print(
        f"bytes stored for each uploaded: S3 {stored / originals:.2f}, "
        f"PostgreSQL {database / originals:.2f} (slow stages may still be adding)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--organizations", type=int, default=50)
    parser.add_argument("--laptops", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--backfill-mb", type=int, default=50)
    parser.add_argument("--full", action="store_true")
    given = parser.parse_args()
    seconds, megabytes = (300, 1000) if given.full else (given.seconds, given.backfill_mb)
    print(f"{given.laptops} laptops in {given.organizations} organizations for {seconds} s;")
    print(f"a turn of {len(Author(0).turn()):,} bytes every {TURN_EVERY_SECONDS} s from each")
    with running_server(start=False, WEB_CONCURRENCY="2") as server:
        server.manage("fetch_model")
        server.up()
        script = ADD_MEMBERS.format(teams=given.organizations, laptops=given.laptops)
        printed = server.manage("shell", "--no-imports", "--command", script).stdout
        *keys, live_key, history_key = json.loads(printed)
        with server.api(live_key) as api:
            seconds_until_found(api, Author(10**5 + 1), "warmup")
        without_errors = steady_load(server, keys, seconds)
        if megabytes:
            backfill(server, live_key, history_key, megabytes)
    raise SystemExit(not without_errors)


if __name__ == "__main__":
    main()
