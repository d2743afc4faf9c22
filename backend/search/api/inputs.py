"""What the routes that find things share: filters, and questions too long for a URL."""

from dataclasses import fields
from datetime import UTC, date, datetime, time
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope
from backend.archive.visibility import SCOPES
from backend.common.errors import Problem
from backend.common.rest import Input
from backend.common.text import storable
from backend.search.filters import RECORD_TYPES, Filters
from backend.search.query import QUERY_MAX_CHARS

PASTED_MAX_CHARS = 10 * QUERY_MAX_CHARS


class Typed(serializers.CharField):
    """Whatever a person typed or pasted, a NUL included."""

    def __init__(self, max_length: int = 1000, *, required: bool = False) -> None:
        optional: dict[str, Any] = {} if required else {"default": "", "allow_blank": True}
        super().__init__(max_length=max_length, **optional)

    def to_internal_value(self, data: Any) -> str:
        return storable(super().to_internal_value(data))


class Moment(serializers.CharField):
    """A time, or a day, which stands for the given time of it. UTC unless it says otherwise."""

    def __init__(self, time_of_day: time) -> None:
        self.time_of_day = time_of_day
        super().__init__(default=None, allow_blank=True, help_text="An ISO 8601 date or time.")

    def run_validation(self, data: Any = serializers.empty) -> datetime | None:
        if not (text := super().run_validation(data)):
            return None
        try:
            if len(text) <= len("2026-03-02"):
                return datetime.combine(date.fromisoformat(text), self.time_of_day, UTC)
            at = datetime.fromisoformat(text)
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            raise serializers.ValidationError("Give a date such as 2026-03-02.") from None


class Scoped(Input):
    scope = serializers.ChoiceField(SCOPES, default=None)


class InProject(Scoped):
    project_name = Typed()
    compact = serializers.BooleanField(
        default=False, help_text="Rows for an assistant: short ids, and highlights as strings."
    )


class Filtered(InProject):
    file_path = Typed(4096)
    record_type = serializers.ChoiceField(RECORD_TYPES, default="", allow_blank=True)
    date_from = Moment(time.min)
    date_to = Moment(time.max)
    client = Typed()
    owner = Typed()
    model = Typed()
    branch = Typed()


def filters_of(given: dict[str, Any]) -> Filters:
    filters = Filters(**{f.name: given[f.name] for f in fields(Filters) if f.name in given})
    if filters.date_from and filters.date_to and filters.date_from > filters.date_to:
        raise Problem("date_from is after date_to.")
    return filters


class QuestionView(MemberView):
    """Answers GET, and the same as POST for text that is long or should stay out of logs."""

    scopes = (KeyScope.READ,)

    @staticmethod
    def given(request: Request, shape: type[Input]) -> dict[str, Any]:
        return shape.check(request.data if request.method == "POST" else request.query_params)
