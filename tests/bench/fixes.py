"""Counts a corpus's failures and fixes, and prints a seeded sample of the links to be read."""

import argparse
import random
from pathlib import Path

from tests.bench._corpus import set_up_django, sync, transcripts
from tests.support.server import running_server


def report(sample_size, seed):
    from backend.archive.models import Session
    from backend.search import fixes

    sessions = Session.objects.all()
    failed = fixes.failures_in(sessions).filter(message__copied=False)
    links = list(fixes.fixed_failures(sessions).order_by("signature"))
    print(
        f"{failed.count()} failed commands, {failed.values('signature').distinct().count()} "
        f"signatures, {len(links)} of them with a fix"
    )
    for number, run in enumerate(
        random.Random(seed).sample(links, min(sample_size, len(links))), 1
    ):
        remedy = fixes.remedy_of(run)
        print(f"\n{number}. $ {remedy['command']}\n   {remedy['error']}")
        print(f"   said: {remedy['explanation']}")
        for edit in remedy["edits"]:
            print(f"   {edit['how']} {edit['path']}: {' | '.join(edit['diff'].splitlines())[:200]}")
        for command in remedy["commands"]:
            print(f"   $ {command}")
        if remedy["more_steps"]:
            print(f"   and {remedy['more_steps']} more steps")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with running_server(BACKSCROLL_EMBEDDINGS="false") as server:
        key = server.adduser("bench@example.test", "Bench")
        sync(server, key, transcripts(given.corpus), "searchable")
        set_up_django(server)
        report(given.sample, given.seed)


if __name__ == "__main__":
    main()
