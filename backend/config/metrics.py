"""Prometheus metrics. No label names a person, an organization or a session."""

import os
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from backend.archive import work
from backend.common.errors import Problem
from backend.common.rest import problem_response
from backend.config import health

REQUEST_SECONDS = Histogram(
    "backscroll_request_seconds",
    "Time until a response's headers.",
    ["method", "route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=None,
)


class TokenNeeded(Problem):
    status, code = 401, "not_authenticated"


class Stores(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        answers = {store: health.outage(store) is None for store in health.PROBES}
        up = GaugeMetricFamily("backscroll_store_up", "1 if the store answers.", labels=["store"])
        for store, answered in answers.items():
            up.add_metric([store], answered)
        yield up
        if answers["database"]:
            yield from _pipeline()


def _pipeline() -> Iterator[GaugeMetricFamily]:
    lag, owed, failing = (
        GaugeMetricFamily(f"backscroll_pipeline_{name}", meaning, labels=["stage", "kind"])
        for name, meaning in (
            ("lag_seconds", "How long the oldest due work has waited."),
            ("owed_sessions", "Sessions with work that is due."),
            ("failing_sessions", "Sessions whose last attempt failed."),
        )
    )
    now = timezone.now()
    due = work.owed().filter(due_at__lte=now).values_list("stage", "live")
    rows = due.annotate(Min("due_at"), all=Count("id"), failed=Count("id", filter=~Q(error="")))
    found = {row[:2]: row[2:] for row in rows}
    for stage in work.STAGES:
        for is_live, kind in ((True, "live"), (False, "backfill")):
            oldest, count, failed = found.get((stage, is_live), (now, 0, 0))
            lag.add_metric([stage, kind], (now - oldest).total_seconds())
            owed.add_metric([stage, kind], count)
            failing.add_metric([stage, kind], failed)
    yield from (lag, owed, failing)


def scrape(request: HttpRequest) -> HttpResponse:
    token, offered = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (token and constant_time_compare(offered, f"Bearer {token}")):
        return problem_response(TokenNeeded("Send BACKSCROLL_METRICS_TOKEN as a bearer token."))
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REQUEST_SECONDS)
    registry.register(Stores())
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
