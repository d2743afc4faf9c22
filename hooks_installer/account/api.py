"""The server's REST API: JSON in and out, and one tree of errors."""

import json as jsonlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import httpx

from hooks_installer.account.login import LOOPBACK_HOSTS, Login
from hooks_installer.errors import BackscrollError

CONNECT_TIMEOUT_SECONDS = 5.0
# Long enough for a summary that a model writes on request.
DEFAULT_TIMEOUT_SECONDS = 120.0

Params = Mapping[str, Any]


class ApiError(BackscrollError):
    """The server's refusal. `status` is 0 when no answer came."""

    def __init__(self, code: str, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status
        self.retry_after = retry_after


class Unreachable(ApiError):
    """No whole answer came."""


class NotAuthenticated(ApiError):
    """The key is wrong, expired or revoked."""


class NotFound(ApiError):
    """It does not exist, or the caller may not see it."""


class Api:
    """Paths are relative to /api/v1/. Threads may share one instance."""

    def __init__(
        self,
        login: Login,
        *,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.login = login
        self._http = httpx.Client(
            base_url=f"{login.url}/api/v1/",
            headers={"Authorization": f"Bearer {login.api_key}"} if login.api_key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT_SECONDS)),
            transport=transport,
            # Loading certificates is most of a short call's cost, and plain HTTP has none to check.
            verify=not login.url.startswith("http://"),
            trust_env=httpx.URL(login.url).host not in LOOPBACK_HOSTS,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, params: Params | None = None) -> Any:
        """Parameters that are None are left out."""
        return self._call("GET", path, params)

    def post(self, path: str, json: object = None) -> Any:
        return self._call("POST", path, body=_encode(json))

    def put(self, path: str, json: object = None) -> Any:
        return self._call("PUT", path, body=_encode(json))

    def patch(self, path: str, json: object = None) -> Any:
        return self._call("PATCH", path, body=_encode(json))

    def delete(self, path: str, params: Params | None = None) -> Any:
        return self._call("DELETE", path, params)

    def post_bytes(self, path: str, body: bytes, content_type: str) -> Any:
        return self._call("POST", path, body=body, content_type=content_type)

    @contextmanager
    def stream(self, path: str, params: Params | None = None) -> Iterator[httpx.Response]:
        """A successful GET whose body is still to be read, with `iter_bytes`."""
        with self._translated(), self._http.stream("GET", path, params=_given(params)) as response:
            _raise_for_problem(response)
            yield response

    def _call(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        body: bytes | None = None,
        content_type: str = "application/json",
    ) -> Any:
        headers = {} if body is None else {"Content-Type": content_type}
        with self._translated():
            response = self._http.request(
                method, path, params=_given(params), content=body, headers=headers
            )
        _raise_for_problem(response)
        try:
            return response.json() if response.content else None
        except ValueError as error:
            message = f"{self.login.url} did not answer as a Backscroll server. Check the address."
            raise Unreachable("bad_answer", message) from error

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ApiError("bad_request", f"That request cannot be sent: {error}.") from error
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            message = f"Cannot reach {self.login.url} ({cause}). Check that the server is running."
            raise Unreachable("unreachable", message) from error


def _encode(value: object) -> bytes:
    return jsonlib.dumps({} if value is None else value).encode()


def _given(params: Params | None) -> dict[str, Any] | None:
    return {name: value for name, value in (params or {}).items() if value is not None} or None


def _raise_for_problem(response: httpx.Response) -> None:
    if response.is_success:
        return
    status = response.status_code
    try:
        problem = jsonlib.loads(response.read())
        code, message = str(problem["code"]), str(problem["detail"])
    except (ValueError, KeyError, TypeError):
        code, message = f"http_{status}", f"The server answered {status} {response.reason_phrase}."
    if response.has_redirect_location:
        message += f" It has moved to {response.headers['Location']}: log in there."
    if status == 401:
        raise NotAuthenticated(code, f"{message} Run `backscroll login` for a new key.", status)
    wait = response.headers.get("Retry-After", "")
    kind = NotFound if status == 404 else ApiError
    raise kind(code, message, status, float(wait) if wait.isdecimal() else 0)
