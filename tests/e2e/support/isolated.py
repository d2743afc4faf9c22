"""Run a command with no network but loopback: `python -m tests.e2e.support.isolated CMD...`."""

import ctypes
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

# Names the namespace that this module made, so that an inherited value proves nothing elsewhere.
MARKER = "BACKSCROLL_TEST_NAMESPACE"
SECOND_STAGE = "--left-namespace"

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_CLEAR_ALL = 4


def _namespace():
    return os.readlink("/proc/self/ns/net")


def is_isolated():
    return MARKER in os.environ and os.environ[MARKER] == _namespace()


def require_isolation():
    if not is_isolated():
        raise RuntimeError(
            "Assistants run only in a network namespace that has nothing but loopback. "
            "Use: python -m tests.e2e.support.isolated pytest ..."
        )


def _leave_network(command):
    if not shutil.which("unshare"):
        sys.exit("unshare is not on PATH. Install util-linux (the end-to-end tests need Linux).")
    unshare = ["unshare", "--net"]
    if os.geteuid() != 0:
        # The user stays who they are, because Postgres will not run as root.
        unshare += ["--user", "--map-current-user", "--keep-caps"]
    trial = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if trial.returncode:
        sys.exit(
            f"Could not make a network namespace: {trial.stderr.strip()}\n"
            "Run as root, or allow unprivileged user namespaces."
        )
    os.execvp("unshare", [*unshare, sys.executable, __file__, SECOND_STAGE, _namespace(), *command])


def _run_inside(outer_namespace, command):
    if _namespace() == outer_namespace:
        sys.exit("unshare did not make a new network namespace.")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    # Capabilities were kept only to raise loopback, and Codex's sandbox refuses to inherit any.
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
    # No proxy can be reached from here.
    kept = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    _become(command, kept | {MARKER: _namespace()})


def _become(command, environment):
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        sys.exit(f"Could not run {command[0]}: {error.strerror}")


def main(arguments):
    if not arguments:
        sys.exit("Usage: python -m tests.e2e.support.isolated CMD...")
    if arguments[0] == SECOND_STAGE:
        _run_inside(arguments[1], arguments[2:])
    elif is_isolated():
        _become(arguments, os.environ)
    else:
        _leave_network(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
