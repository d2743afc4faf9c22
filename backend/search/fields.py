"""Our own lexemes as Postgres's tsvector and tsquery, which its parser must not touch."""

from collections.abc import Collection
from typing import Any

from django.contrib.postgres.search import SearchVectorField
from django.db.models import Lookup
from django.db.models.lookups import Exact


class LexemesField(SearchVectorField):
    """Assign it `tsvector(lexemes)`, and filter with `lexemes__match=tsquery`."""


@LexemesField.register_lookup
class Match(Lookup):  # type: ignore[type-arg]
    lookup_name = "match"

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, before = self.process_lhs(compiler, connection)
        query, after = self.process_rhs(compiler, connection)
        return f"{column} @@ {query}::tsquery", [*before, *after]


@LexemesField.register_lookup
class Same(Exact):  # type: ignore[type-arg]
    """For a tsvector, Django's `exact` means a text search."""

    lookup_name = "same"

    def get_rhs_op(self, connection: Any, rhs: str) -> str:
        return f"= {rhs}::tsvector"


def tsvector(lexemes: Collection[str]) -> str:
    return " ".join(lexemes)


def binary_tsvector(lexemes: Collection[str]) -> bytes:
    """For COPY: a count, then each lexeme, a NUL, and its number of positions, which is none."""
    return len(lexemes).to_bytes(4) + "\0\0\0".join((*lexemes, "")).encode()
