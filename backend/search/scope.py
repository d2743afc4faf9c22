"""The sessions that one search may look in, and how Postgres should reach their passages."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import QuerySet

from backend.archive.models import Session
from backend.search import statistics

# Up to this many entries, reading every passage is as quick as asking the index.
NARROW_MAX_ENTRIES = 4000


@dataclass(frozen=True)
class Scope:
    organization_id: UUID
    sessions: int
    entries: int
    encrypted: int  # Root sessions that cannot be looked inside.
    ids_sql: str
    ids_params: tuple[Any, ...]

    @classmethod
    def of(cls, organization_id: UUID, sessions: QuerySet[Session]) -> "Scope":
        """`sessions` have been through `visible_to` and every filter."""
        try:
            sql, params = sessions.order_by().values("id").query.sql_with_params()
        except EmptyResultSet:
            return cls(organization_id, 0, 0, 0, "SELECT NULL::uuid", ())
        with connection.cursor() as cursor:
            cursor.execute(
                f"""
                SELECT count(*) FILTER (WHERE key_id IS NULL),
                    coalesce(sum(entry_count) FILTER (WHERE key_id IS NULL), 0),
                    count(*) FILTER (WHERE key_id IS NOT NULL AND agent_id = '')
                FROM archive_session WHERE id IN ({sql})
                """,
                params,
            )
            searchable, entries, encrypted = cursor.fetchone()
        return cls(organization_id, searchable, entries, encrypted, sql, tuple(params))

    @property
    def is_narrow(self) -> bool:
        return self.entries <= NARROW_MAX_ENTRIES

    def matching(self, tsquery: str, prose_tsquery: str = "") -> tuple[str, list[Any]]:
        """A condition on passages. Prose may be given a wider query than tool text.

        `IS TRUE` hides a test from the planner, whose statistics lag behind an import, and which
        would then scan the word index once for every session.
        """
        tool, prose = (statistics.mark(self.organization_id, kind) for kind in (False, True))
        # Within one tsquery, the index would step through every passage that has the mark.
        words = " OR ".join(["lexemes @@ %s::tsquery AND lexemes @@ %s::tsquery"] * 2)
        if self.is_narrow:
            sql = f"session_id = ANY(ARRAY({self.ids_sql})) AND ({words}) IS TRUE"
        else:
            sql = f"(session_id IN ({self.ids_sql})) IS TRUE AND ({words})"
        return sql, [*self.ids_params, tool, tsquery, prose, prose_tsquery or tsquery]


def fetch(sql: str, params: list[Any]) -> list[tuple[Any, ...]]:
    """The planner takes `@@` for cheap, and would sooner test every passage than use the index.

    Statements sent together are one transaction, so the settings end with no more round trips.
    """
    nested = connection.in_atomic_block
    with transaction.atomic() if nested else nullcontext(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL enable_seqscan = off; SET LOCAL jit = off; {sql}", params)
        while cursor.nextset():
            pass
        rows: list[tuple[Any, ...]] = cursor.fetchall()
        if nested:
            transaction.set_rollback(True)  # Ends the settings before the caller's next query.
    return rows
