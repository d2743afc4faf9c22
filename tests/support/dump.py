"""What someone who had the three stores, but not the master key, could read."""

import contextlib

import redis
import zstandard
from django.conf import settings
from django.db import connection

from backend.archive import blobs


def _opened(value):
    if not isinstance(value, bytes | memoryview):
        return str(value).encode(errors="replace")
    value = bytes(value)
    with contextlib.suppress(zstandard.ZstdError):
        value += zstandard.decompress(value[2:])
    return value


def _values():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            for row in cursor.fetchall():
                yield from ((table, value) for value in row)
    for path, _ in blobs.listing():
        yield "S3", blobs.client().get_object(Bucket=settings.S3_BUCKET, Key=path)["Body"].read()
    store = redis.Redis.from_url(settings.REDIS_URL)
    for key in store.scan_iter():
        values = store.lrange(key, 0, -1) if store.type(key) == b"list" else [store.dump(key)]
        yield from (("Redis", value) for value in (key, *values))


def places_holding(marker):
    """Tables and stores, in any letter case. Give a marker that no stemmer would change."""
    wanted = marker.lower().encode()
    return {place for place, value in _values() if wanted in _opened(value).lower()}
