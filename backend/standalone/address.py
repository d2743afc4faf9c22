"""Where `up` listens, and what it is called from outside."""

import errno
import ipaddress
import os
import socket
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

from backend.standalone.errors import StackError


def reserve_port(lifetime: ExitStack) -> int:
    """A loopback port that stays ours, even while the service on it restarts."""
    reservation = lifetime.enter_context(socket.socket())
    reservation.bind(("127.0.0.1", 0))
    port: int = reservation.getsockname()[1]
    if sys.platform == "linux":
        # Linux gives a bound port to nobody else, yet lets a server that asks listen on it.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    else:
        reservation.close()
    return port


def listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so requests wait in line while the web process restarts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is already in use on {host}. Choose another with --port."
        else:
            problem = f"Cannot listen on {host} port {port}: {error.strerror}."
        raise StackError(problem) from error


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return _url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


def variables(host: str, listener: socket.socket) -> dict[str, str]:
    bound, port = listener.getsockname()[:2]
    everywhere = ipaddress.ip_address(bound).is_unspecified
    own_url = _url(socket.gethostname() if everywhere else host, port)
    url = os.environ.get("BACKSCROLL_PUBLIC_URL") or own_url
    names = [urlsplit(url).hostname or host, host, bound, "localhost", "127.0.0.1"]
    allowed = "*" if everywhere else ",".join(dict.fromkeys(map(_bracketed, names)))
    return {"BACKSCROLL_PUBLIC_URL": url, "BACKSCROLL_ALLOWED_HOSTS": allowed}


def _url(host: str, port: int) -> str:
    return f"http://{_bracketed(host)}:{port}"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
