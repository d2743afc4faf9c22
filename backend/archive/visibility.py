"""The one definition of who sees what."""

from django.db.models import Q

from backend.accounts.models import Member
from backend.archive.models import Share

SCOPES = ("mine", "team", "org")


def readable_by(viewer: Member, scope: str | None) -> Q:
    if viewer.removed_at is not None:
        return Q(pk__in=[])
    organization = viewer.organization
    own = Q(organization=organization, owner=viewer)
    if scope == "mine":
        return own
    audiences = Q(member=viewer)
    if organization.allow_team_sharing:
        audiences |= Q(team__in=Member.teams.through.objects.filter(member=viewer).values("team"))
    if organization.allow_organization_sharing and scope != "team":
        audiences |= Q(member=None, team=None)
    shared = Share.objects.filter(audiences, organization=organization).values("session")
    return own | Q(organization=organization, root__in=shared)
