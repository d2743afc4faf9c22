"""Expected failures: a stable code for programs, and a sentence that a person can act on."""

import botocore.exceptions
import django.db
import kombu.exceptions
import redis.exceptions


class Problem(Exception):
    status = 400
    code = "invalid"

    def __init__(self, detail: str, *, code: str = "", retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.retry_after = retry_after


class Forbidden(Problem):
    status, code = 403, "forbidden"


class NotFound(Problem):
    """Also for what the caller may not see: hidden looks like absent."""

    status, code = 404, "not_found"


class Conflict(Problem):
    status, code = 409, "conflict"


class Gone(Problem):
    status, code = 410, "gone"


class LengthRequired(Problem):
    status, code = 411, "length_required"


class TooLarge(Problem):
    status, code = 413, "too_large"


class Unavailable(Problem):
    status, code = 503, "store_unavailable"

    def __init__(self, detail: str) -> None:
        super().__init__(detail, retry_after=5)


_OUTAGES: dict[str, tuple[type[Exception], ...]] = {
    "database": (django.db.OperationalError, django.db.InterfaceError),
    "queue": (redis.exceptions.RedisError, kombu.exceptions.OperationalError),
    "object store": (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError),
}


def as_problem(error: Exception) -> Problem | None:
    """None for a fault of our own."""
    if isinstance(error, Problem):
        return error
    for store, kinds in _OUTAGES.items():
        if isinstance(error, kinds):
            return Unavailable(f"The server's {store} is not answering. Try again shortly.")
    return None
