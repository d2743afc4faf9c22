"""Who is calling, and whether their key may."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from backend.accounts.keys import use_key
from backend.accounts.models import ApiKey, User
from backend.common.errors import Forbidden, Problem


class NotAuthenticated(Problem):
    status, code = 401, "not_authenticated"


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey]:
        scheme, _, bearer = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        secret = bearer if scheme.lower() == "bearer" else request.META.get("HTTP_X_API_KEY", "")
        if not secret.strip():
            raise NotAuthenticated("Send an API key as `Authorization: Bearer KEY`.")
        key = use_key(secret.strip())
        if key is None:
            raise NotAuthenticated(
                "This API key is unknown, expired or revoked. Run `backscroll login`."
            )
        return key.member.user, key


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasScope(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        assert isinstance(request.auth, ApiKey)
        for scope in view.scopes_needed():
            if scope not in request.auth.scopes:
                raise Forbidden(f"This needs a key with the {scope} scope.", code="wrong_scope")
        return True
