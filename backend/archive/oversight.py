"""Audits what admins and leads are shown of private sessions.

A title in a list is a read too, and any route may show one. So this looks for the ids of sessions
and messages in each response, and does not rely on every route to remember.
"""

import re
from collections.abc import Callable, Iterable

from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import ResolverMatch

from backend.accounts import audit
from backend.accounts.models import ApiKey, Member
from backend.archive.models import Project, Session
from backend.archive.visibility import readable_by

Handler = Callable[[HttpRequest], HttpResponseBase]

_SESSION_ID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MESSAGE_ID = re.compile(rb"(?<=msg_)[0-9a-f]{16,32}")
_WITH_PREFIXES = """
    SELECT {column} FROM unnest(%s::text[]) AS prefix JOIN {table}
    ON id BETWEEN rpad(prefix, 32, '0')::uuid AND rpad(prefix, 32, 'f')::uuid
"""


def audit_private_reads(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        viewer = _viewer(request)
        if viewer and viewer.oversees and response.status_code == 200 and request.resolver_match:
            body = response.content if isinstance(response, HttpResponse) else b""
            body += vars(response).get("sessions_shown", b"")
            _record(viewer, request.path.encode() + body, request.resolver_match)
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


def _among(found: list[bytes], table: str, column: str) -> Q:
    prefixes = list({prefix.decode().replace("-", "") for prefix in found})
    return Q(id__in=RawSQL(_WITH_PREFIXES.format(table=table, column=column), [prefixes]))


def _record(viewer: Member, shown: bytes, match: ResolverMatch) -> None:
    private = Session.objects.visible_to(viewer).exclude(readable_by(viewer, None, oversight=False))
    by_id = _among(_SESSION_ID.findall(shown), "archive_session", "id")
    by_message = _among(_MESSAGE_ID.findall(shown), "archive_message", "session_id")
    for session in private.filter(by_id | by_message).only("id"):
        audit.record("session.read_privately", actor=viewer, subject=session, how=match.route)
    # A project's pages also sum up its sessions, naming files but no session.
    project_id = match.kwargs.get("project_id")
    if project_id and private.filter(project=project_id).exists():
        project = Project(id=project_id)
        audit.record("project.read_privately", actor=viewer, subject=project, how=match.route)
