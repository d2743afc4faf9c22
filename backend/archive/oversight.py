"""Audits what admins and leads are shown of private sessions.

A title in a list is a read too, and any route may show one. So this looks at responses, which
name a session by its id, and does not rely on each route to remember.
"""

import re
from collections.abc import Callable, Iterable

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from backend.accounts import audit
from backend.accounts.models import ApiKey, Member
from backend.archive.models import Session
from backend.archive.visibility import readable_by
from backend.common.database import any_of

Handler = Callable[[HttpRequest], HttpResponseBase]

_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def audit_private_reads(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        viewer = _viewer(request)
        if viewer and viewer.oversees and response.status_code == 200 and request.resolver_match:
            body = response.content if isinstance(response, HttpResponse) else b""
            body += vars(response).get("sessions_shown", b"")
            _record(viewer, request.path.encode() + body, request.resolver_match.route)
        return response

    return middleware


def note_shown(response: HttpResponseBase, sessions: Iterable[Session]) -> None:
    """For a response that names sessions by only the start of their ids."""
    vars(response)["sessions_shown"] = "".join(f" {session.id}" for session in sessions).encode()


def _viewer(request: HttpRequest) -> Member | None:
    """As REST or the dashboard left it on the request."""
    key = vars(request).get("auth")
    if isinstance(key, ApiKey):
        return key.member
    return next(iter(vars(request).get("memberships", ())), None)


def _record(viewer: Member, shown: bytes, route: str) -> None:
    ids = {found.decode() for found in _UUID.findall(shown)}
    named = Session.objects.visible_to(viewer).filter(any_of("id", ids, "uuid"))
    for session in named.exclude(readable_by(viewer, None, oversight=False)).only("id"):
        audit.record("session.read_privately", actor=viewer, subject=session, how=route)
