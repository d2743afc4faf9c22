"""The one definition of who sees what. docs/sharing.md says the same in words.

The subqueries are SQL because every read pays for them, and the ORM took 4 ms to build them.
"""

import re

from django.db.models import Q
from django.db.models.expressions import RawSQL

from backend.accounts.models import Member

SCOPES = ("mine", "team", "org")

_TEAMS = "SELECT team_id FROM accounts_member_teams WHERE member_id = :viewer"
_TEAMMATES = f"SELECT member_id FROM accounts_member_teams WHERE team_id IN ({_TEAMS})"
_SERVICES = f"SELECT id FROM accounts_member WHERE is_service AND id IN ({_TEAMMATES})"
_MEMBERS = "SELECT id FROM accounts_member WHERE organization_id = :org AND removed_at IS NULL"

_SHARED = "SELECT session_id FROM archive_share WHERE organization_id = :org"
_SHARED_BY_NAME = f"{_SHARED} AND member_id = :viewer"
_SHARED_WITH_TEAMS = f"{_SHARED} AND team_id IN ({_TEAMS})"
_SHARED_WITH_ALL = f"{_SHARED} AND member_id IS NULL AND team_id IS NULL"

_PARAMETER = re.compile(":(viewer|org)")


def readable_by(viewer: Member, scope: str | None, *, oversight: bool = True) -> Q:
    """Without `oversight`, leaves out what the viewer can read only as an admin or a lead."""
    if viewer.removed_at is not None:
        return Q(pk__in=[])
    organization = viewer.organization
    if scope == "mine":
        return Q(organization=organization.id, owner=viewer.id)
    values = {"viewer": viewer.id, "org": organization.id}

    def among(sql: str) -> RawSQL:
        return RawSQL(_PARAMETER.sub("%s", sql), [values[name] for name in _PARAMETER.findall(sql)])

    wider = Q(owner__in=among(_SERVICES))
    if organization.allow_team_sharing:
        wider |= Q(root__in=among(_SHARED_WITH_TEAMS))
    if organization.allow_organization_sharing:
        with_all = Q(root__in=among(_SHARED_WITH_ALL))
        wider |= with_all & Q(owner__in=among(_TEAMMATES)) if scope == "team" else with_all
    if oversight and viewer.oversees:
        everyone = viewer.is_admin and scope != "team"
        wider |= Q(owner__in=among(_MEMBERS if everyone else _TEAMMATES))

    # An encrypted session opens only to those whom its owner has named.
    readable = Q(owner=viewer.id) | Q(root__in=among(_SHARED_BY_NAME)) | (Q(key=None) & wider)
    return Q(organization=organization.id) & readable
