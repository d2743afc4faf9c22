"""What extractive summaries cost against parsing, and how much smaller they are.

python -m tests.bench.summaries --corpus DIR
"""

import argparse
import os
import time
import uuid
from pathlib import Path

import django

from backend.transcripts import parsing
from backend.transcripts.model import Records
from tests.bench._corpus import transcripts


def messages_of(client, path):
    from backend.archive.models import Message

    records = Records("transcript", 1, 0, path.read_bytes().splitlines())
    parsed = parsing.parse(client, None, [records], source_id=path.stem[-36:])
    for position, entry in enumerate(parsed.entries):
        message = Message(id=uuid.uuid4(), position=position, kind=entry.kind, at=entry.at)
        message.entry = entry
        yield message


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    corpus = transcripts(parser.parse_args().corpus)
    os.environ["DJANGO_SETTINGS_MODULE"] = "backend.config.offline"
    django.setup()
    from backend.archive.models import Session
    from backend.memory.dag import leaves, levels

    size = parse_seconds = fold_seconds = 0
    summaries = []
    for client in ("claude-code", "codex"):
        for path in sorted((corpus / client).rglob("*.jsonl")):
            start = time.process_time()
            messages = list(messages_of(client, path))
            parsed = time.process_time()
            fresh = [leaves.make_leaf(Session(), run) for run in leaves.runs(messages, ())]
            summaries += [(s.depth, s.source_tokens, s.tokens) for s in levels.build([], fresh, {})]
            parse_seconds += parsed - start
            fold_seconds += time.process_time() - parsed
            size += path.stat().st_size
    print(f"{size / 1e6:.0f} MB: parsing {parse_seconds:.1f} CPU-s, folding {fold_seconds:.1f}")
    for depth in sorted({row[0] for row in summaries}):
        _, before, after = zip(*(row for row in summaries if row[0] == depth), strict=True)
        share = sum(after) / sum(before)
        print(f"Depth {depth}: {len(after)} summaries, {share:.1%} of their messages' tokens")


if __name__ == "__main__":
    main()
