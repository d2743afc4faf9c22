"""One POST under a hard deadline. Importing an HTTP library would take most of a hint's time."""

import _socket
import _thread
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import SplitResult, urlsplit

from hooks_installer.account.login import LOOPBACK_HOSTS, Login
from hooks_installer.inline.call import as_json, parse_json

ANSWER_MAX_BYTES = 1 << 20


class NoAnswer(Exception):
    def __init__(self, *, is_late: bool) -> None:
        self.is_late = is_late


def post(login: Login, path: str, fields: dict[str, Any], seconds: float) -> dict[str, Any]:
    """A thread does the waiting, as no timeout bounds a name lookup or a trickling answer."""
    address = urlsplit(login.url)
    prepare = _through_proxy if _has_proxy(address) else _direct
    exchange = prepare(login, path, fields, seconds + 1)
    answers: list[Any] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            answers.append(exchange())
        except Exception:  # Whatever went wrong, the assistant goes on without.
            answers.append(None)
        running.release()

    running.acquire()
    _thread.start_new_thread(run, ())
    if not running.acquire(timeout=seconds):
        raise NoAnswer(is_late=True)
    match answers[0]:
        case {"text": str(), "ids": list()} as answer:
            return dict(answer)
    raise NoAnswer(is_late=False)


# Each of these two imports all that it needs before the thread starts: the hook forks next, and a
# child would wait for ever on a module that the thread was importing.


def _has_proxy(address: SplitResult) -> bool:
    names = (f"{address.scheme}_proxy", "all_proxy")
    is_set = any(os.environ.get(name) or os.environ.get(name.upper()) for name in names)
    return is_set and address.hostname not in LOOPBACK_HOSTS


def _through_proxy(login: Login, path: str, fields: Any, timeout: float) -> Callable[[], Any]:
    from hooks_installer.account.api import Api

    "".encode("idna")
    api = Api(login, timeout=timeout)
    return lambda: api.post(path, fields)


def _direct(login: Login, path: str, fields: Any, timeout: float) -> Callable[[], Any]:
    address, body = urlsplit(login.url), as_json(fields).encode()
    host, is_secure = address.hostname or "", address.scheme == "https"
    name = host.encode("idna" if is_secure or not host.isascii() else "ascii")
    request = (
        f"POST {address.path}/api/v1/{path} HTTP/1.1\r\n"
        f"Host: {address.netloc.rpartition('@')[2]}\r\n"
        f"Authorization: Bearer {login.api_key}\r\nConnection: close\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    ).encode() + body
    secure = _tls(host) if is_secure else None

    def exchange() -> Any:
        link: Any = _connect(name, address.port or (443 if is_secure else 80), timeout)
        try:
            link = secure(link) if secure else link
            link.sendall(request)
            received = b""
            while len(received) < ANSWER_MAX_BYTES and (more := link.recv(1 << 16)):
                received += more
                if answer := _answer_in(received):
                    return answer
        finally:
            link.close()

    return exchange


def _connect(host: bytes, port: int, timeout: float) -> _socket.socket:
    """IPv4 first: there is no time to wait for an IPv6 route that leads nowhere."""
    places = _socket.getaddrinfo(host, port, 0, _socket.SOCK_STREAM)
    for family, kind, protocol, _, place in sorted(places, key=lambda found: found[0]):
        link = _socket.socket(family, kind, protocol)
        link.settimeout(timeout)
        if link.connect_ex(place) == 0:
            return link
        link.close()
    raise ConnectionError


def _tls(host: str) -> Callable[[_socket.socket], Any]:
    """Trusts what uploads trust."""
    import ssl

    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        context = ssl.create_default_context()
    else:
        import certifi

        context = ssl.create_default_context(cafile=certifi.where())
    return lambda link: context.wrap_socket(link, server_hostname=host)  # type: ignore[arg-type]


def _answer_in(received: bytes) -> dict[str, Any]:
    """Empty until the whole of a successful answer has come."""
    head, _, body = received.partition(b"\r\n\r\n")
    if head[8:13] != b" 200 ":
        return {}
    if b"transfer-encoding: chunked" in head.lower():
        # JSON from this server holds no raw line ends, so sizes and data alternate.
        body = b"".join(body.split(b"\r\n")[1::2])
    return parse_json(body)
