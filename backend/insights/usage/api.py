from datetime import date
from typing import Any, TypedDict
from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.archive.visibility import SCOPES
from backend.common.errors import Problem
from backend.common.rest import Input, documented
from backend.insights.usage import prices
from backend.insights.usage.models import Price
from backend.insights.usage.report import (
    DEFAULT_DAYS,
    GROUPINGS,
    MAX_DAYS,
    Grouping,
    Report,
    Row,
    csv_response,
)
from backend.insights.usage.totals import Figures


class UsageQuery(Input):
    group_by = serializers.ChoiceField(GROUPINGS, default="day")
    days = serializers.IntegerField(default=DEFAULT_DAYS, min_value=1, max_value=MAX_DAYS)
    date_from = serializers.DateField(default=None)
    date_to = serializers.DateField(default=None)
    time_zone = serializers.CharField(default="UTC", max_length=64)
    scope = serializers.ChoiceField(SCOPES, default=None)
    project_name = serializers.CharField(default="", max_length=300)


class Usage(TypedDict):
    date_from: date
    date_to: date
    total: Figures
    rows: list[Row]
    unpriced_models: list[str]


class ReportView(MemberView):
    def report(self, request: Request) -> tuple[Report, Grouping]:
        query = UsageQuery.check(request.query_params)
        grouping = query.pop("group_by")
        try:
            zone = ZoneInfo(query.pop("time_zone"))
        except (KeyError, ValueError, OSError):
            raise Problem("time_zone must be a name such as Europe/Lisbon.") from None
        with timezone.override(zone):
            return Report(self.viewer, **query), grouping


class UsageView(ReportView):
    @documented(returns=Usage, query=UsageQuery)
    def get(self, request: Request) -> Response:
        """Tokens, estimated cost, sessions and active time. A null cost is unpriced."""
        report, grouping = self.report(request)
        return Response(
            Usage(
                date_from=report.date_from,
                date_to=report.date_to,
                total=report.total,
                rows=report.rows(grouping),
                unpriced_models=report.unpriced_models,
            )
        )


class UsageCsvView(ReportView):
    @extend_schema(parameters=[UsageQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """The same rows as CSV."""
        return csv_response(*self.report(request))


def _dollars() -> serializers.FloatField:
    return serializers.FloatField(min_value=0, max_value=prices.DOLLARS_MAX)


class ModelName(Input):
    model = serializers.CharField(max_length=200)


class OwnPrice(ModelName):
    input = _dollars()
    output = _dollars()
    cache_read = _dollars()
    cache_write = _dollars()


class Prices(TypedDict):
    prices: list[dict[str, Any]]


class PricesView(MemberView):
    @documented(returns=Prices)
    def get(self, request: Request) -> Response:
        """The organization's own prices, in US dollars for a million tokens."""
        own = Price.objects.filter(organization=self.viewer.organization_id).order_by("model")
        return Response({"prices": list(own.values(*OwnPrice().fields))})

    @documented(body=OwnPrice, status=204)
    def put(self, request: Request) -> Response:
        """Sets a model's price, for the past too. For admins."""
        prices.set_price(**OwnPrice.check(request.data), actor=self.viewer)
        return Response(status=204)

    @documented(query=ModelName, status=204)
    def delete(self, request: Request) -> Response:
        """Goes back to the list price. For admins."""
        prices.remove_price(**ModelName.check(request.query_params), actor=self.viewer)
        return Response(status=204)


urlpatterns = [
    path("usage", UsageView.as_view()),
    path("usage/csv", UsageCsvView.as_view()),
    path("prices", PricesView.as_view()),
]
