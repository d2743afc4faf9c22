"""Install the pinned assistants into a private prefix: `python -m tests.e2e.support.prepare`."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.environment import cache_dir

PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "copilot": "@github/copilot@1.0.102",
    "gemini": "@google/gemini-cli@0.72.0",
}
REQUIRED_PROGRAMS = {
    "node": "Node.js 20 or later",
    "npm": "npm, which comes with Node.js",
    "git": "git",
    "chromium": "Chromium (on Debian: apt-get install chromium)",
    "unshare": "util-linux (the end-to-end tests need Linux)",
}


def prefix_of(program):
    """One folder for each version, so that changing a pin leaves the others in place."""
    version = PACKAGES[program].rpartition("@")[2]
    return cache_dir().resolve() / "assistants" / f"{program}-{version}"


def is_installed(program):
    return (prefix_of(program) / "complete").exists()


def executable(program):
    """The pinned copy of an assistant, never one that happens to be on PATH."""
    if not is_installed(program):
        raise RuntimeError(
            f"{PACKAGES[program]} is not in {prefix_of(program)}. "
            "Run: python -m tests.e2e.support.prepare"
        )
    return prefix_of(program) / "node_modules" / ".bin" / program


def install(program):
    prefix = prefix_of(program)
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_installed(program):
            return
        print(f"Installing {PACKAGES[program]} into {prefix}", flush=True)
        command = ["npm", "install", "--prefix", str(prefix), "--no-audit", "--no-fund"]
        # npm keeps the user's registry settings; the packages' install scripts get no real HOME.
        environment = {
            "npm_config_userconfig": str(Path.home() / ".npmrc"),
            **os.environ,
            "HOME": str(prefix / "home"),
        }
        if subprocess.run([*command, PACKAGES[program]], env=environment).returncode:
            sys.exit(f"npm could not install {PACKAGES[program]}; its reason is above.")
        shutil.rmtree(prefix / "home", ignore_errors=True)
        (prefix / "complete").touch()


def main():
    missing = [
        f"{program} is not on PATH. Install {source}."
        for program, source in REQUIRED_PROGRAMS.items()
        if not shutil.which(program)
    ]
    if missing:
        sys.exit("\n".join(missing))
    for program in PACKAGES:
        install(program)


if __name__ == "__main__":
    main()
