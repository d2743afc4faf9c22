"""Tells an owner who can read a session: `visibility`, seen from the other side."""

from dataclasses import dataclass

from django.db.models import Q

from backend.accounts.models import Member, Role
from backend.accounts.people import members_beside
from backend.archive.access import require_owner
from backend.archive.models import Session, Share
from backend.archive.outside_links import open_links
from backend.archive.sharing import shares_of

NAMES_IN_A_SUMMARY = 2


@dataclass(frozen=True)
class Reader:
    member: Member
    reason: str


def in_force(share: Share, session: Session) -> bool:
    """A switch or encryption suspends a share without deleting it."""
    if share.member_id:
        return True
    organization = session.organization
    allowed = (
        organization.allow_team_sharing
        if share.team_id
        else organization.allow_organization_sharing
    )
    return allowed and not session.key_id


def links_in_force(session: Session) -> bool:
    return session.organization.allow_outside_links and not session.key_id


def readers_of(session: Session, *, actor: Member) -> list[Reader]:
    """Everyone but the owner, each with one reason."""
    require_owner(actor, session)
    shares = [share for share in shares_of(session) if in_force(share, session)]
    reasons = [
        ("named", Q(id__in=[share.member_id for share in shares if share.member_id])),
        *((share.audience, Q(teams=share.team)) for share in shares if share.team),
    ]
    if any(not share.member and not share.team for share in shares):
        reasons.append(("the organization", Q()))
    teammate = Q(teams__in=actor.teams.all())
    if actor.is_service and not session.key_id:
        reasons.append(("owns this service account", teammate))
    if actor.organization.allow_private_reading and not session.key_id:
        reasons += [("admin", Q(role=Role.ADMIN)), ("team lead", Q(role=Role.LEAD) & teammate)]
    others = members_beside(actor).exclude(id=actor.id).order_by("user__email")
    readers: dict[Member, Reader] = {}
    for reason, condition in reasons:
        for member in others.filter(condition):
            readers.setdefault(member, Reader(member, reason))
    return list(readers.values())


def describe_reach(session: Session) -> str:
    """Such as "Private" or "Web, 2 people, outside link". It names no person."""
    shares = [share for share in shares_of(session) if in_force(share, session)]
    teams = [share.team.name for share in shares if share.team]
    if session.owner.is_service and not session.key_id:
        teams = list(dict.fromkeys([*(team.name for team in session.owner.teams.all()), *teams]))
    parts = teams if len(teams) <= NAMES_IN_A_SUMMARY else [f"{len(teams)} teams"]
    if people := sum(1 for share in shares if share.member):
        parts.append("1 person" if people == 1 else f"{people} people")
    if any(not share.member and not share.team for share in shares):
        parts = [f"Everyone in {session.organization}"]
    if links_in_force(session) and open_links(session).exists():
        parts.append("outside link" if parts else "Outside link")
    return ", ".join(parts) or "Private"
