"""Whether this process is alive, and whether its stores answer."""

from collections.abc import Callable

from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from backend.archive import blobs
from backend.common.errors import as_problem


def _database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def _queue() -> None:
    cache.get("health")


def _object_store() -> None:
    blobs.client().head_bucket(Bucket=settings.S3_BUCKET)


PROBES: dict[str, Callable[[], None]] = {
    "database": _database,
    "queue": _queue,
    "object_store": _object_store,
}


def outage(store: str) -> Exception | None:
    try:
        PROBES[store]()
    except Exception as error:
        if as_problem(error) is None:
            raise
        return error
    return None


def live(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"alive": True})


def ready(request: HttpRequest) -> HttpResponse:
    stores = {store: outage(store) is None for store in PROBES}
    if all(stores.values()):
        return JsonResponse({"ready": True} | stores)
    return JsonResponse({"ready": False} | stores, status=503, headers={"Retry-After": "5"})
