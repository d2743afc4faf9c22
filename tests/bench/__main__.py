"""Runs the benchmarks one after another: python -m tests.bench [--corpus DIR] [NAME...]"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

SOURCES = {file.stem: file.read_text() for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
BENCHMARKS = [name for name, source in SOURCES.items() if '__name__ == "__main__"' in source]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("--corpus", help="a folder of real transcripts, which some need")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    failed = []
    for name in given.names or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        command = [sys.executable, "-m", f"tests.bench.{name}"]
        option = re.search(r'add_argument\(\s*"--corpus"[^)]*', SOURCES[name])
        if option and given.corpus:
            command += ["--corpus", given.corpus]
        elif option and "required=True" in option[0]:
            print("Skipped: it needs --corpus DIR.")
            continue
        if subprocess.run(command).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
