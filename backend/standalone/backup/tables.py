"""Rows in and out by COPY. Unlike pg_dump, this needs no program that matches the server's version,
and lets a restore be one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import zstandard
from django.db import connection

ASIDE = "replaced"
quote = connection.ops.quote_name


def query(statement: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []


def columns() -> dict[str, list[str]]:
    """Of every table of ours, without those that PostgreSQL computes."""
    return dict(
        query(
            """
            SELECT relname::text, array_agg(attname::text ORDER BY attnum)
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'
              AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
              AND pg_class.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
            GROUP BY 1 ORDER BY 1
            """
        )
    )


def founded_at() -> datetime:
    """A restore copies this too, so it tells one service's databases from another's."""
    first_migration: datetime = query("SELECT min(applied) FROM django_migrations")[0][0]
    return first_migration


def listed(names: list[str]) -> str:
    return ", ".join(map(quote, names))


def save(table: str, names: list[str], file: Path) -> None:
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY {quote(table)} ({listed(names)}) TO STDOUT") as copy,
        zstandard.open(file, "wb") as target,
    ):
        for row in copy:
            target.write(row)


def load(table: str, names: list[str], file: Path) -> None:
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY {quote(table)} ({listed(names)}) FROM STDIN") as copy,
        zstandard.open(file, "rb") as source,
    ):
        while chunk := source.read(2**20):
            copy.write(chunk)


def sequences() -> dict[str, int]:
    return dict(
        query(
            "SELECT sequencename::text, last_value FROM pg_sequences"
            " WHERE schemaname = current_schema() AND last_value IS NOT NULL"
        )
    )


def advance_sequences(values: dict[str, int]) -> None:
    for name, value in values.items():
        query(
            "SELECT setval(found, greatest(%s, pg_sequence_last_value(found)))"
            " FROM to_regclass(%s) AS found",
            value,
            quote(name),
        )


def check_constraints_now() -> None:
    """PostgreSQL will not alter a table while checks on it are pending."""
    query("SET CONSTRAINTS ALL IMMEDIATE")
    query("SET CONSTRAINTS ALL DEFERRED")


@contextmanager
def set_aside() -> Iterator[None]:
    """Moves the tables and their triggers to the schema ASIDE, and drops them afterwards."""
    check_constraints_now()
    query(f"CREATE SCHEMA {ASIDE}")
    for table in columns():
        query(f"ALTER TABLE {quote(table)} SET SCHEMA {ASIDE}")
    for (function,) in query(
        "SELECT tgfoid::regprocedure::text FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid"
        " WHERE relnamespace = %s::regnamespace AND NOT tgisinternal GROUP BY 1",
        ASIDE,
    ):
        query(f"ALTER FUNCTION {function} SET SCHEMA {ASIDE}")
    yield
    check_constraints_now()
    query(f"DROP SCHEMA {ASIDE} CASCADE")


@contextmanager
def without_triggers() -> Iterator[None]:
    """Foreign keys are still checked."""
    for table in columns():
        query(f"ALTER TABLE {quote(table)} DISABLE TRIGGER USER")
    yield
    check_constraints_now()
    for table in columns():
        query(f"ALTER TABLE {quote(table)} ENABLE TRIGGER USER")


@contextmanager
def without_indexes() -> Iterator[None]:
    """An index is built from loaded rows much faster than it is kept up while they load."""
    indexes = query(
        """
        SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid)
        FROM pg_index JOIN pg_class ON pg_class.oid = indrelid
        WHERE relnamespace = current_schema()::regnamespace AND relname = ANY(%s)
          AND NOT indisunique AND NOT indisexclusion
        """,
        list(columns()),
    )
    for name, _ in indexes:
        query(f"DROP INDEX {name}")
    yield
    check_constraints_now()
    for _, definition in indexes:
        query(definition)
