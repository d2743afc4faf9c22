from datetime import datetime
from typing import TypedDict
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts import keys
from backend.accounts.api.access import MemberView
from backend.accounts.models import ApiKey, KeyScope
from backend.accounts.people import access_member
from backend.common.errors import Forbidden
from backend.common.paging import PageQuery, page_of
from backend.common.rest import Input, documented


class KeyRow(TypedDict):
    id: UUID
    name: str
    member: str
    hint: str
    scopes: list[str]
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None


def _row(key: ApiKey) -> KeyRow:
    return KeyRow(
        id=key.id,
        name=key.name,
        member=str(key.member),
        hint=key.hint,
        scopes=key.scopes,
        created_at=key.created_at,
        expires_at=key.expires_at,
        last_used_at=key.last_used_at,
    )


class Keys(TypedDict):
    keys: list[KeyRow]
    next_cursor: str | None


class NewKey(Input):
    name = serializers.CharField(max_length=200)
    scopes = serializers.ListField(
        child=serializers.ChoiceField(KeyScope.values), default=KeyScope.values, max_length=2
    )
    expires_in_days = serializers.IntegerField(
        required=False, min_value=1, max_value=keys.LIFETIME_MAX_DAYS
    )
    member = serializers.CharField(required=False, max_length=254, help_text="A service account.")


class CreatedKey(KeyRow):
    api_key: str


class KeysView(MemberView):
    @documented(returns=Keys, query=PageQuery)
    def get(self, request: Request) -> Response:
        """Your keys, and those that you manage."""
        query = PageQuery.check(request.query_params)
        page = page_of(keys.keys_managed_by(self.viewer), "-created_at", "id", **query)
        return Response(Keys(keys=list(map(_row, page.rows)), next_cursor=page.next_cursor))

    @documented(returns=CreatedKey, body=NewKey, status=201)
    def post(self, request: Request) -> Response:
        """Makes a key, which is shown only now, and does not outlive the key that asks."""
        if self.viewer.is_service:
            raise Forbidden("A service account's keys are made by its team's lead or an admin.")
        body = NewKey.check(request.data)
        ends = (keys.days_from_now(body.get("expires_in_days")), self.key.expires_at)
        key, secret = keys.create_key(
            access_member(self.viewer, body.get("member", self.viewer.id)),
            body["name"],
            actor=self.viewer,
            scopes=body["scopes"],
            expires_at=min(filter(None, ends), default=None),
        )
        return Response(CreatedKey(**_row(key), api_key=secret), status=201)


class KeyView(MemberView):
    @documented(status=204)
    def delete(self, request: Request, key_id: UUID) -> Response:
        """Revokes a key at once."""
        keys.revoke_key(key_id, actor=self.viewer)
        return Response(status=204)
