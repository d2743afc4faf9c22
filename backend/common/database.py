"""Postgres features that the ORM does not offer."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import BooleanField, F, Func, Model
from django.db.models.expressions import RawSQL


def hash64(*parts: object) -> int:
    """A stable value that fits a bigint."""
    data = "\x1f".join(map(str, parts)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def any_of(column: str, values: Iterable[object], sql_type: str) -> Func:
    """A filter like `column__in`, sent as one array: the ORM is slow with a long list."""
    array = "{" + ",".join(map(str, values)) + "}"  # For numbers and UUIDs, which need no quotes.
    return Func(
        F(column),
        RawSQL(f"%s::{sql_type}[]", [array]),
        template="%(expressions)s",
        arg_joiner=" = ANY",
        output_field=BooleanField(),
    )


def copy_rows(model: type[Model], columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Inserts by binary COPY, many times faster than `bulk_create`. `columns` gives SQL types."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    statement = f"COPY {model._meta.db_table} ({names}) FROM STDIN (FORMAT BINARY)"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as copy,
    ):
        copy.set_types(list(columns.values()))
        for row in rows:
            copy.write_row(row)


def lock_until_commit(*name: object) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [hash64(*name)])


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the database as it was at the first."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield
