"""Cursor paging by key, which costs the same on every page and skips nothing as rows arrive."""

import base64
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from rest_framework import serializers

from backend.common import jsonio
from backend.common.errors import Problem
from backend.common.rest import Input

Row = TypeVar("Row", bound=Model)

PAGE_MAX_ROWS = 200


class PageQuery(Input):
    cursor = serializers.CharField(default="", allow_blank=True, max_length=1000)
    limit = serializers.IntegerField(default=50, min_value=1, max_value=PAGE_MAX_ROWS)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    next_cursor: str | None


class BadCursor(Problem):
    def __init__(self) -> None:
        super().__init__("That cursor is not one of ours. Start without it.", code="bad_cursor")


def encode_cursor(values: list[Any]) -> str:
    return base64.urlsafe_b64encode(jsonio.dumps(values)).decode().rstrip("=")


def decode_cursor(cursor: str) -> list[Any]:
    try:
        values = jsonio.loads(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise BadCursor from None
    if not isinstance(values, list) or not all(isinstance(v, str | int | float) for v in values):
        raise BadCursor
    return values


def page_of(rows: QuerySet[Row], *order: str, cursor: str = "", limit: int = 50) -> Page[Row]:
    """`order` names columns that are never null, and ends with a unique one: "-at", "id"."""
    names = [column.lstrip("-") for column in order]
    if cursor:
        try:
            after, equal = Q(), Q()
            for column, name, value in zip(order, names, decode_cursor(cursor), strict=True):
                if "\x00" in str(value).encode().decode():
                    raise ValueError
                after |= equal & Q(**{f"{name}__{'lt' if column != name else 'gt'}": value})
                equal &= Q(**{name: value})
            rows = rows.filter(after)
        except (ValueError, TypeError, OverflowError, ValidationError):
            raise BadCursor from None
    found = list(rows.order_by(*order)[: limit + 1])
    if len(found) <= limit:
        return Page(found, None)
    return Page(found[:limit], encode_cursor([getattr(found[limit - 1], name) for name in names]))
