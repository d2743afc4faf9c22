"""What Linux's /proc says of a process and its descendants."""

import contextlib
import ipaddress
import os
from pathlib import Path

LISTENING = "0A"


def family(pid):
    found = [pid]
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                found += family(int(child))
    return found


def _status(pid):
    """The fields of proc_pid_stat(5), from the third on."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


def state(pid):
    return (_status(pid) or "Z")[0]


def is_running(pid):
    return state(pid) != "Z"


def cpu_seconds(pid):
    """Of the whole family, with the children that have ended."""
    ticks = sum(int(tick) for each in family(pid) for tick in (_status(each) or [])[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_bytes(pid):
    """The family's proportional set size, in which shared pages count once."""
    total = 0
    for each in family(pid):
        with contextlib.suppress(OSError, IndexError):
            rollup = Path(f"/proc/{each}/smaps_rollup").read_text()
            total += int(rollup.split("\nPss:")[1].split()[0]) * 1024
    return total


def data_bytes(pid):
    """What RLIMIT_DATA counts."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmData:")[1].split()[0]) * 1024


def listening_addresses(pid):
    sockets = set()
    for each in family(pid):
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{each}/fd").iterdir():
                with contextlib.suppress(OSError):
                    sockets.add(os.readlink(descriptor))
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    lines = "".join(table.read_text() for table in tables if table.exists()).splitlines()
    rows = [line.split() for line in lines]
    ours = [row[1] for row in rows if row[3] == LISTENING and f"socket:[{row[9]}]" in sockets]
    return [_address(*text.split(":")) for text in ours]


def _address(host, port):
    words = [bytes.fromhex(host[start : start + 8])[::-1] for start in range(0, len(host), 8)]
    return ipaddress.ip_address(b"".join(words)), int(port, 16)
