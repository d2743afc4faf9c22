"""Which lexemes are common in an organization, estimated from a sample when a search needs it.

Indexing keeps no counts, so workers never wait for each other. A search counts its rarer terms
exactly, among what its caller may see, and asks here only which are too common to fetch.
"""

from uuid import UUID

from django.db import connection, transaction

from backend.common.database import lock_until_commit
from backend.search.models import TermStatistics

SAMPLE_PASSAGES = 3000
COMMON_FROM_SAMPLED = 4
STALE_AT_GROWTH = 1.3
_SIZE_SAMPLE = 300


def mark(organization_id: UUID, prose: bool) -> str:
    """A lexeme that no text gives, with which the index itself narrows a search to one tenant."""
    return f"{'#' if prose else '@'}{organization_id.hex[:8]}"


def shares(organization_id: UUID, lexemes: list[str]) -> dict[str, float]:
    """Of all the organization's passages. Rare lexemes are left out."""
    size = _size(organization_id)
    found = _cached(organization_id, size, lexemes)
    if found is None:
        with transaction.atomic():
            lock_until_commit("term statistics", organization_id)
            if (found := _cached(organization_id, size, lexemes)) is None:
                _count(organization_id, size)
                found = _cached(organization_id, size, lexemes)
    return found or {}


def forget(organization_id: UUID) -> None:
    """The lock keeps a count that began earlier from bringing back what is being removed."""
    with transaction.atomic():
        lock_until_commit("term statistics", organization_id)
        TermStatistics.objects.filter(organization=organization_id).delete()


def _size(organization_id: UUID) -> int:
    """Digests are uniform, so the nth smallest tells how many there are."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT DISTINCT digest FROM search_passage WHERE organization_id = %s "
            "ORDER BY digest OFFSET %s LIMIT 1",
            [organization_id, _SIZE_SAMPLE],
        )
        nth = cursor.fetchone()
    return _SIZE_SAMPLE * 2**64 // (nth[0] + 2**63) if nth else _SIZE_SAMPLE


def _cached(organization_id: UUID, size: int, lexemes: list[str]) -> dict[str, float] | None:
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT ARRAY(SELECT (shares ->> lexeme)::float FROM unnest(%s::text[]) lexeme)
            FROM (  -- Concatenating makes Postgres unpack the value once, not once a lexeme.
                SELECT shares || '{}' AS shares FROM search_termstatistics
                WHERE organization_id = %s AND passages BETWEEN %s AND %s OFFSET 0
            ) cached
            """,
            [lexemes, organization_id, size / STALE_AT_GROWTH, size * STALE_AT_GROWTH],
        )
        row = cursor.fetchone()
    return row and {lexeme: share for lexeme, share in zip(lexemes, row[0], strict=True) if share}


def _count(organization_id: UUID, size: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            """
            WITH sample AS (
                SELECT lexemes FROM search_passage WHERE organization_id = %(organization)s
                ORDER BY digest LIMIT %(sample)s
            ), common AS (
                SELECT lexeme, count(*)::real / (SELECT count(*) FROM sample) AS share
                FROM sample, unnest(tsvector_to_array(lexemes)) lexeme
                GROUP BY lexeme HAVING count(*) >= %(least)s
            )
            INSERT INTO search_termstatistics (organization_id, passages, shares)
            SELECT %(organization)s, %(size)s, coalesce(jsonb_object_agg(lexeme, share::real), '{}')
            FROM common
            ON CONFLICT (organization_id)
            DO UPDATE SET passages = excluded.passages, shares = excluded.shares
            """,
            {
                "organization": organization_id,
                "size": size,
                "sample": SAMPLE_PASSAGES,
                "least": COMMON_FROM_SAMPLED,
            },
        )
