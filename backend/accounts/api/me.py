from datetime import datetime
from importlib.metadata import version
from typing import Any, TypedDict
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.policy import PROTOCOL, laptop_policy
from backend.common.rest import documented

SERVER_VERSION = version("backscroll")


class Me(TypedDict):
    email: str
    organization: str
    member_id: UUID
    role: str
    scopes: list[str]
    server_version: str
    protocol: int
    policy: dict[str, Any]
    restored_at: datetime | None


class MeView(MemberView):
    scopes = ()

    @documented(returns=Me)
    def get(self, request: Request) -> Response:
        """Whose key this is, and what the server speaks."""
        return Response(
            Me(
                email=self.viewer.user.email,
                organization=self.viewer.organization.name,
                member_id=self.viewer.id,
                role=self.viewer.role,
                scopes=self.key.scopes,
                server_version=SERVER_VERSION,
                protocol=PROTOCOL,
                policy=laptop_policy(self.viewer.organization),
                restored_at=self.viewer.organization.restored_at,
            )
        )
