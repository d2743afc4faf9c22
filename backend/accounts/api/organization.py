from typing import TypedDict
from uuid import UUID

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.audit_log import AuditFilter, AuditRow, audit_events, audit_row, export_csv
from backend.accounts.models import OnRemoval
from backend.accounts.organizations import change_organization
from backend.common.paging import PageQuery, page_of
from backend.common.rest import Input, documented


class Policies(TypedDict):
    id: UUID
    name: str
    allow_team_sharing: bool
    allow_organization_sharing: bool
    allow_outside_links: bool
    allow_private_reading: bool
    on_removal: str
    redaction_patterns: list[str]


class PolicyChanges(Input):
    name = serializers.CharField(required=False, max_length=200)
    allow_team_sharing = serializers.BooleanField(required=False)
    allow_organization_sharing = serializers.BooleanField(required=False)
    allow_outside_links = serializers.BooleanField(required=False)
    allow_private_reading = serializers.BooleanField(required=False)
    on_removal = serializers.ChoiceField(OnRemoval.values, required=False)
    redaction_patterns = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False), required=False
    )


class OrganizationView(MemberView):
    @documented(returns=Policies)
    def get(self, request: Request) -> Response:
        """The organization's policies, which every member can see."""
        return self._policies()

    @documented(returns=Policies, body=PolicyChanges)
    def patch(self, request: Request) -> Response:
        """Changes policies. A switch takes effect at once on what is already shared."""
        change_organization(actor=self.viewer, **PolicyChanges.check(request.data))
        return self._policies()

    def _policies(self) -> Response:
        organization = self.viewer.organization
        return Response({name: getattr(organization, name) for name in Policies.__annotations__})


class AuditQuery(AuditFilter, PageQuery):
    pass


class AuditEvents(TypedDict):
    events: list[AuditRow]
    next_cursor: str | None


class AuditView(MemberView):
    @documented(returns=AuditEvents, query=AuditQuery)
    def get(self, request: Request) -> Response:
        """The audit log, newest first, for admins."""
        query = AuditQuery.check(request.query_params)
        cursor, limit = query.pop("cursor"), query.pop("limit")
        page = page_of(audit_events(self.viewer, **query), "-id", cursor=cursor, limit=limit)
        rows = list(map(audit_row, page.rows))
        return Response(AuditEvents(events=rows, next_cursor=page.next_cursor))


class AuditCsvView(MemberView):
    @documented(returns=str, query=AuditFilter, media_type="text/csv")
    def get(self, request: Request) -> HttpResponseBase:
        """All of the audit log that matches, as CSV."""
        return export_csv(self.viewer, **AuditFilter.check(request.query_params))
