"""Routes that protect, move and destroy stored data."""

from typing import TypedDict

from django.conf import settings
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.people import require_admin
from backend.archive import encryption, erasure, holders, retention, scrubbing
from backend.archive.access import access_session
from backend.archive.export import export_response
from backend.archive.projects import project_at, project_to_manage
from backend.archive.quota import stored_bytes
from backend.common.errors import Problem
from backend.common.rest import Input, documented


class SessionEncryptionView(MemberView):
    @documented(status=204)
    def put(self, request: Request, session_id: str) -> Response:
        """Encrypts one of the caller's sessions, with its sub-agents."""
        encryption.encrypt_session(access_session(self.viewer, session_id), actor=self.viewer)
        return Response(status=204)

    @documented(status=204)
    def delete(self, request: Request, session_id: str) -> Response:
        """Makes it an ordinary, searchable session again."""
        encryption.decrypt_session(access_session(self.viewer, session_id), actor=self.viewer)
        return Response(status=204)


class EncryptionPolicy(Input):
    encrypt = serializers.BooleanField()
    project_name = serializers.CharField(default="", allow_blank=True, max_length=300)


class EncryptionView(MemberView):
    @documented(body=EncryptionPolicy, status=204)
    def put(self, request: Request) -> Response:
        """Requires encryption of a project's sessions, or all; old ones too. For admins."""
        require_admin(self.viewer)
        policy = EncryptionPolicy.check(request.data)
        name = policy["project_name"]
        project = project_to_manage(self.viewer, name) if name else None
        encryption.require_encryption(project, policy["encrypt"], actor=self.viewer)
        return Response(status=204)


class SessionCount(TypedDict):
    sessions: int


class RotationView(MemberView):
    @documented(returns=SessionCount)
    def post(self, request: Request) -> Response:
        """Gives every encrypted session a new data key. For admins."""
        return Response(SessionCount(sessions=encryption.rotate_data_keys(actor=self.viewer)))


class Days(Input):
    days = serializers.IntegerField(
        allow_null=True, min_value=1, max_value=retention.RETENTION_MAX_DAYS
    )


class DaysQuery(Input):
    days = serializers.IntegerField(
        default=None, min_value=1, max_value=retention.RETENTION_MAX_DAYS
    )


class RetentionView(MemberView):
    @documented(returns=retention.Preview, query=DaysQuery)
    def get(self, request: Request) -> Response:
        """What a retention period would erase; by default the current one. For admins."""
        days = DaysQuery.check(request.query_params)["days"]
        days = days or self.viewer.organization.retention_days
        return Response(retention.preview(days, viewer=self.viewer))

    @documented(returns=retention.Preview, body=Days)
    def put(self, request: Request) -> Response:
        """Sets the period; null keeps everything. What has expired is erased within minutes."""
        days = Days.check(request.data)["days"]
        retention.set_retention(days, actor=self.viewer)
        return Response(retention.preview(days, viewer=self.viewer))


class Storage(TypedDict):
    original_bytes: int
    quota_bytes: int


class StorageView(MemberView):
    @documented(returns=Storage)
    def get(self, request: Request) -> Response:
        """How much of its quota the organization has used. For admins."""
        require_admin(self.viewer)
        used = stored_bytes(self.viewer.organization_id)
        return Response(Storage(original_bytes=used, quota_bytes=settings.STORAGE_QUOTA_BYTES))


class ProjectErasure(Input):
    project_name = serializers.CharField(default="", max_length=300)
    labels = serializers.DictField(default=dict, help_text="A folder's, in place of a name.")
    everyones = serializers.BooleanField(default=False, help_text="Not only the caller's part.")


class ProjectErasureView(MemberView):
    @documented(returns=SessionCount, body=ProjectErasure)
    def post(self, request: Request) -> Response:
        """Erases what the caller stored for a project; an admin may erase everyone's."""
        given = ProjectErasure.check(request.data)
        if given["everyones"]:
            require_admin(self.viewer)
        if name := given["project_name"]:
            project = project_to_manage(self.viewer, name)
        elif found := project_at(self.viewer, given["labels"]):
            project = found
        else:
            return Response(SessionCount(sessions=0))
        count = erasure.erase_project(project, actor=self.viewer, everyones=given["everyones"])
        return Response(SessionCount(sessions=count))


class MemberErasure(Input):
    email = serializers.CharField(max_length=320)


class MemberErasureView(MemberView):
    @documented(returns=SessionCount, body=MemberErasure)
    def post(self, request: Request) -> Response:
        """Erases all that a member stored: the caller's own, or anyone's for an admin."""
        email = MemberErasure.check(request.data)["email"]
        return Response(SessionCount(sessions=erasure.erase_member_data(email, actor=self.viewer)))


class OrganizationErasure(Input):
    name = serializers.CharField(max_length=200, help_text="The organization's, to confirm.")


class OrganizationErasureView(MemberView):
    @documented(body=OrganizationErasure, status=204)
    def post(self, request: Request) -> Response:
        """Erases the organization, its members and all of its data. For admins."""
        erasure.erase_organization(
            OrganizationErasure.check(request.data)["name"], actor=self.viewer
        )
        return Response(status=204)


class Scrub(Input):
    value = serializers.CharField(
        min_length=scrubbing.VALUE_MIN_CHARS, max_length=scrubbing.VALUE_MAX_CHARS
    )
    cursor = serializers.UUIDField(default=None, allow_null=True)


class ScrubView(MemberView):
    @documented(returns=scrubbing.Scrubbed, body=Scrub)
    def post(self, request: Request) -> Response:
        """Removes a value from the caller's history; for an admin, the organization's."""
        return Response(scrubbing.scrub(**Scrub.check(request.data), actor=self.viewer))


class ExportView(MemberView):
    @extend_schema(responses={(200, "application/x-tar"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponseBase:
        """Everything of the caller's, for `backscroll import`."""
        return export_response(self.viewer)


class StoredItem(Input):
    kind = serializers.CharField(max_length=40)
    item = serializers.DictField()


class ImportView(MemberView):
    @documented(body=StoredItem, status=204)
    def post(self, request: Request) -> Response:
        """Takes one hand-stored item of an export, such as a memory."""
        given = StoredItem.check(request.data)
        if given["kind"] not in holders.KEEPERS:
            raise Problem(f"This server does not know {given['kind']!r}. Update the server.")
        holders.KEEPERS[given["kind"]].restore(self.viewer, given["item"])
        return Response(status=204)
