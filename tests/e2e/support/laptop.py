"""A developer's machine: a throwaway HOME, an emptied environment and one small repository."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.e2e.support.prepare import PACKAGES

COMMAND_PATIENCE_SECONDS = 240
REMOTE = "https://git.example.com/acme/calculator.git"
FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": 'from calc import add\n\nassert add(2, 3) == 5\nprint("tests pass")\n',
    ".gitignore": "__pycache__/\n",
}
GIT_CONFIG = "[user]\nname = Test Developer\nemail = developer@example.com\n"
ASSISTANT_PROGRAMS = {*PACKAGES, "cursor", "cursor-agent", "code"}


class Laptop:
    """`env` is the whole environment of everything run here; tests may add to it."""

    def __init__(self, root, remote=REMOTE):
        root = Path(root).resolve()
        self.home, self.tmp, self.bin = root / "home", root / "tmp", root / "bin"
        self.repo = self.home / "calculator"
        for folder in (self.repo, self.tmp, self.bin):
            folder.mkdir(parents=True)
        for program in ("node", "git"):
            if found := shutil.which(program):
                (self.bin / program).symlink_to(found)
        system = [_without_assistants(Path(name), root) for name in ("/usr/bin", "/bin")]
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "PATH": os.pathsep.join(map(str, [self.bin, Path(sys.executable).parent, *system])),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "dumb",
        }
        # Assistants start login shells, in which /etc/profile replaces PATH.
        (self.home / ".profile").write_text(f'export PATH="{self.env["PATH"]}"\n')
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self._make_repository(remote)

    def _make_repository(self, remote):
        for name, text in FILES.items():
            (self.repo / name).write_text(text)
        self.run("git", "init", "--initial-branch=main")
        self.run("git", "remote", "add", "origin", remote)
        self.run("git", "add", ".")
        self.run("git", "commit", "--message=Add a calculator")

    def run(self, *command, input="", check=True, env=None, cwd=None):
        """Runs a command to its end, in the repository unless told otherwise."""
        with self.start(*command, env=env, cwd=cwd) as process:
            stdout, stderr = process.communicate(input, timeout=COMMAND_PATIENCE_SECONDS)
        assert not (check and process.returncode), (
            f"{command} exited with {process.returncode}:\n{stdout}\n{stderr}"
        )
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    @contextlib.contextmanager
    def start(self, *command, env=None, cwd=None, stderr=subprocess.PIPE):
        """Yields a process on pipes, and ends its group if it is still running afterwards."""
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd or self.repo,
            env=self.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)


def _without_assistants(folder, root):
    """A folder of programs, or a mirror of it where it holds one of the machine's assistants."""
    if not any((folder / name).exists() for name in ASSISTANT_PROGRAMS):
        return folder
    mirror = root / "system" / folder.relative_to("/")
    mirror.mkdir(parents=True)
    for program in folder.iterdir():
        if program.name not in ASSISTANT_PROGRAMS:
            (mirror / program.name).symlink_to(program)
    return mirror
