"""The one definition of who sees what. docs/sharing.md says the same in words."""

from django.db.models import Q

from backend.accounts.models import Member, Role
from backend.archive.models import Share

SCOPES = ("mine", "team", "org")


def readable_by(viewer: Member, scope: str | None, *, oversight: bool = True) -> Q:
    """Without `oversight`, leaves out what the viewer can read only as an admin or a lead."""
    if viewer.removed_at is not None:
        return Q(pk__in=[])
    organization = viewer.organization
    if scope == "mine":
        return Q(organization=organization, owner=viewer)

    places = Member.teams.through.objects
    teams = places.filter(member=viewer).values("team")
    teammates = places.filter(team__in=teams).values("member")
    shares = Share.objects.filter(organization=organization)
    named = Q(root__in=shares.filter(member=viewer).values("session"))

    # Whose every session is readable.
    owners = Q(is_service=True, id__in=teammates)
    if oversight and viewer.oversees:
        everyone = viewer.role == Role.ADMIN and scope != "team"
        owners |= Q(removed_at=None) if everyone else Q(removed_at=None, id__in=teammates)
    wider = Q(owner__in=Member.objects.filter(owners, organization=organization).values("id"))
    if organization.allow_team_sharing:
        wider |= Q(root__in=shares.filter(team__in=teams).values("session"))
    if organization.allow_organization_sharing:
        with_all = Q(root__in=shares.filter(member=None, team=None).values("session"))
        wider |= with_all & Q(owner__in=teammates) if scope == "team" else with_all

    # An encrypted session opens only to those whom its owner has named.
    return Q(organization=organization) & (Q(owner=viewer) | named | (Q(key=None) & wider))
