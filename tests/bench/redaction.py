"""Redaction: recall on made-up secrets, speed on a corpus, and its hits there, to be read."""

import argparse
import json
import re
import time
import tracemalloc
from collections import Counter
from pathlib import Path

from hooks_installer.redaction import Redactor
from tests.support.secrets import made_up_secrets

MARKER = re.compile(rb"\[REDACTED:[a-z-]+\]")


def recall(redactor):
    cases = [case for seed in range(100) for case in made_up_secrets(seed)]
    missed = [
        text
        for text, secret in cases
        if secret[-8:].encode() in redactor.records(json.dumps({"text": text}).encode())[0]
    ]
    print(f"recall: {len(cases) - len(missed)} of {len(cases)} made-up secrets")
    return missed


def speed(name, redactor, files):
    started = time.process_time()
    results = [redactor.records(data) for data in files]
    megabytes = sum(map(len, files)) / 1e6
    rate = megabytes / (time.process_time() - started)
    hits = sum(count for _, count in results)
    print(f"{name}: {rate:.0f} MB a CPU-second over {megabytes:.0f} MB, {hits} replacements")
    return [redacted for redacted, _ in results]


def hits(files, results):
    """What each replacement hid, with the text before it."""
    for data, redacted in zip(files, results, strict=True):
        for before, after in zip(data.split(b"\n"), redacted.split(b"\n"), strict=True):
            shift = 0
            for marker in MARKER.finditer(after) if before != after else ():
                start = marker.start() + shift
                end = before.find(after[marker.end() :][:12].split(b"[RED")[0], start + 1)
                shift = end - marker.end()
                yield marker.group(), before[max(0, start - 24) : start], before[start:end][:60]


def long_line(redactor):
    text, _ = made_up_secrets()[0]
    data = json.dumps({"output": "a line of output\n" * 3_400_000 + text}).encode()
    tracemalloc.start()
    _, count = redactor.records(data)
    ratio = tracemalloc.get_traced_memory()[1] / len(data)
    print(
        f"a {len(data) / 1e6:.0f} MB line: {count} replaced, {ratio:.1f} times its size in memory"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="print each miss and distinct hit")
    arguments = parser.parse_args()
    files = [path.read_bytes() for path in sorted(arguments.corpus.rglob("*.json*"))]
    redactor = Redactor()
    missed = recall(redactor)
    found = Counter(hits(files, speed("built-in rules", redactor, files)))
    print(f"{len({secret for _, _, secret in found})} distinct values replaced")
    if arguments.show:
        print(*missed, *(f"{count} {hit}" for hit, count in found.items()), sep="\n")
    speed("with a pattern of one's own", Redactor([r"ACME-\d{8}"]), files)
    long_line(redactor)


if __name__ == "__main__":
    main()
