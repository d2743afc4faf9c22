"""Usage beside ccusage's count of the same files, and what the detectors find in a corpus."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from tests.support.environment import cache_dir, clean_environment
from tests.support.server import running_server

CCUSAGE = "ccusage@20.0.24"
FIELDS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
    "estimated_cost_usd": "totalCost",
}
ALL_TIME = {"days": 3000}


def sync(server, key, folders, home):
    command = [Path(sys.executable).with_name("backscroll"), "sync", "--yes", "--wait", "all"]
    login = {"BACKSCROLL_URL": server.url, "BACKSCROLL_API_KEY": key}
    subprocess.run([*command, *folders], env=clean_environment(home) | login, capture_output=True)


def ccusage(client, folders, home):
    prefix = cache_dir() / "ccusage"
    if not prefix.exists():
        install = ["npm", "install", "--silent", "--prefix", prefix, CCUSAGE]
        subprocess.run(install, env=clean_environment(home), check=True)
    name, place = (
        ("codex", ".codex/sessions") if client == "codex" else ("claude", ".claude/projects")
    )
    for folder in folders:
        shutil.copytree(folder, home / place / folder.name)
    command = [prefix / "node_modules/.bin/ccusage", name, "daily", "--json", "--offline"]
    done = subprocess.run(command, env=clean_environment(home), capture_output=True, check=True)
    totals = json.loads(done.stdout)["totals"]
    return totals | {"totalCost": totals.get("totalCost", totals.get("costUSD"))}


def weekly_findings(api):
    """Each signal once, from every week in which there was work."""
    days = [
        date.fromisoformat(row["name"]) for row in api.get("usage", params=ALL_TIME).json()["rows"]
    ]
    found = {}
    for sunday in sorted({day + timedelta(days=6 - day.weekday()) for day in days}):
        for signal in api.get("signals", params={"date_to": sunday, "limit": 500}).json()[
            "signals"
        ]:
            found.setdefault(signal["id"], signal)
    return list(found.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="print every finding, to be read")
    options = parser.parse_args()
    with (
        running_server(BACKSCROLL_EMBEDDINGS="false") as server,
        tempfile.TemporaryDirectory() as root,
    ):
        findings = []
        for client in ("claude-code", "codex"):
            # Not the other parsers' fixtures, which are tiny and repeat one id.
            folders = [
                folder
                for folder in sorted((options.corpus / "public" / client).iterdir())
                if sum(file.stat().st_size for file in folder.rglob("*")) > 500_000
            ]
            (home := Path(root, client)).mkdir()
            key = server.adduser(f"{client}@example.com", client)
            sync(server, key, folders, home)
            api = server.api(key)
            ours = api.get("usage", params=ALL_TIME).json()["total"]
            theirs = ccusage(client, folders, home)
            print(f"{client}, {ours['sessions']} sessions: ours / ccusage")
            for field, their_field in FIELDS.items():
                print(f"  {field}: {ours[field]:,.0f} / {theirs.get(their_field) or 0:,.0f}")
            findings += weekly_findings(api)
        print(f"{len(findings)} signals: {dict(Counter(row['pattern'] for row in findings))}")
        for row in findings if options.show else ():
            print(f"\n{row['pattern']} in {row['project_name']}: {row['summary']}")
            for item in row["evidence"][:3]:
                print(f"    {item['title'][:70]} | {item['detail']}")


if __name__ == "__main__":
    main()
