"""The outermost middleware: gives each request an id, a log line and a measurement."""

import logging
import re
import sys
import time
import uuid
from collections.abc import Callable
from http import HTTPMethod

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponseBase

from backend.config import health, metrics
from backend.config.logs import request_id

logger = logging.getLogger("backend.requests")
Handler = Callable[[HttpRequest], HttpResponseBase]

# Answered here, because probes call a process by an address that ALLOWED_HOSTS does not list.
PROBES: dict[str, Handler] = {
    "/healthz": health.live,
    "/readyz": health.ready,
    "/metrics": metrics.scrape,
}
PROXY_REQUEST_ID = re.compile(r"[A-Za-z0-9-]{8,64}")


def observe(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if probe := PROBES.get(request.path):
            return probe(request)
        offered = request.headers.get("X-Request-ID", "")
        identifier = offered if PROXY_REQUEST_ID.fullmatch(offered) else uuid.uuid4().hex
        before, started = request_id.set(identifier), time.perf_counter()
        try:
            response = respond(request)
            _record(request, response.status_code, time.perf_counter() - started)
        finally:
            request_id.reset(before)
        response["X-Request-ID"] = identifier
        return response

    return middleware


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    # The route and not the path: paths hold tokens, and queries hold what people searched for.
    route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    metrics.REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    logger.info("request", extra={"fields": fields})


@receiver(got_request_exception)
def _log_failure(**_: object) -> None:
    logger.error("A request failed", exc_info=sys.exception())
