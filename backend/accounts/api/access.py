"""The base of every route that a member calls with a key."""

from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView

from backend.accounts import rates
from backend.accounts.models import ApiKey, KeyScope, Member
from backend.common.errors import LengthRequired, Problem


class MemberView(APIView):
    """GET needs the read scope and a change needs both, unless `scopes` says otherwise."""

    scopes: tuple[KeyScope, ...] | None = None

    def scopes_needed(self) -> tuple[KeyScope, ...]:
        if self.scopes is not None:
            return self.scopes
        return (KeyScope.READ,) if self.request.method in ("GET", "HEAD") else tuple(KeyScope)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        rates.admit_member(self.viewer, is_capture=self.scopes == (KeyScope.CAPTURE,))
        # WSGI would read such a body as empty.
        if "HTTP_TRANSFER_ENCODING" in request.META and not request.META.get("CONTENT_LENGTH"):
            raise LengthRequired("Send the body with a Content-Length header.")
        if any("\x00" in str(part) for part in kwargs.values()):
            raise Problem("The path holds a NUL character.")

    @property
    def key(self) -> ApiKey:
        assert isinstance(self.request.auth, ApiKey)
        return self.request.auth

    @property
    def viewer(self) -> Member:
        return self.key.member
