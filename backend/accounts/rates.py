"""Rate limits, counted in Redis. While Redis is down, everything is let through."""

import time
from functools import cache

import redis
from allauth.account.adapter import get_adapter
from django.conf import settings
from django.http import HttpRequest
from redis.backoff import NoBackoff
from redis.retry import Retry

from backend.accounts.models import Member
from backend.common.errors import Problem

WINDOW_SECONDS = 60
TIMEOUT_SECONDS = 1.0
# A Redis that hangs then delays one request, not every one.
PAUSE_AFTER_FAILURE_SECONDS = 10


class RateLimited(Problem):
    status, code = 429, "rate_limited"


class _Counters:
    def __init__(self, url: str) -> None:
        self._redis = redis.Redis.from_url(
            url,
            socket_connect_timeout=TIMEOUT_SECONDS,
            socket_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        self._paused_until = 0.0

    def add_one(self, name: str) -> tuple[int, int]:
        """The count, and the seconds until it starts again."""
        if time.monotonic() >= self._paused_until:
            steps = self._redis.pipeline()
            steps.set(name, 0, ex=WINDOW_SECONDS, nx=True)
            steps.incr(name)
            steps.ttl(name)
            try:
                _, count, seconds_left = steps.execute()
                return count, seconds_left
            except redis.RedisError:
                self._paused_until = time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS
        return 0, 0


_counters = cache(_Counters)


def _admit(what: str, caller: object, limit: int) -> None:
    if limit:
        count, seconds_left = _counters(settings.REDIS_URL).add_one(f"rate:{what}:{caller}")
        if count > limit:
            wait = max(seconds_left, 1)
            raise RateLimited(
                f"The limit is {limit:,} {what} a minute. Try again in {wait} s.", retry_after=wait
            )


def admit_member(member: Member, *, is_capture: bool) -> None:
    """Counted apart, so that a backfill cannot stop its owner's searches."""
    if is_capture:
        _admit("uploads", member.id, settings.UPLOAD_RATE_LIMIT_A_MINUTE)
    else:
        _admit("requests", member.id, settings.RATE_LIMIT_A_MINUTE)


def address_of(request: HttpRequest) -> str:
    """The client's, behind as many proxies as BACKSCROLL_PROXY_COUNT says."""
    return str(get_adapter().get_client_ip(request))


def admit_address(request: HttpRequest, what: str, limit: int) -> None:
    _admit(what, address_of(request), limit)
