"""`make fuzz`: runs a target under atheris. A failing input is saved in .cache/fuzz."""

import argparse
import sys

import atheris

from tests.support.environment import cache_dir

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("target", choices=["parsers", "redactor", "compressors"])
parser.add_argument("--seconds", type=int, default=60)
options = parser.parse_args()

with atheris.instrument_imports(include=["backend.transcripts", "hooks_installer"]):
    from tests.fuzz.targets import TARGETS

target, seeds = TARGETS[options.target]
inputs = cache_dir() / "fuzz" / options.target
inputs.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds()):
    (inputs / f"seed-{number}").write_bytes(seed)
limits = [f"-max_total_time={options.seconds}", "-max_len=16384", "-timeout=10"]
atheris.Setup([sys.argv[0], str(inputs), f"-artifact_prefix={inputs}-", *limits], target)
atheris.Fuzz()
