"""An owner shares a session, read-only, and takes that back."""

from django.db import transaction
from django.db.models import QuerySet

from backend.accounts import audit
from backend.accounts.models import Member, Organization, Team
from backend.archive.access import require_owner, require_shareable
from backend.archive.models import Session, Share
from backend.archive.outside_links import open_links, revoke_link
from backend.common.errors import Conflict, Forbidden, NotFound, Problem


def shares_of(session: Session) -> QuerySet[Share]:
    shares = Share.objects.filter(session=session.root_id)
    return shares.select_related("member__user", "team").order_by("id")


def require_allowed(organization: Organization, *, with_team: bool) -> None:
    if with_team and not organization.allow_team_sharing:
        raise Forbidden("An admin has turned off sharing with teams.", code="sharing_forbidden")
    if not with_team and not organization.allow_organization_sharing:
        raise Forbidden(
            "An admin has turned off sharing with the organization.", code="sharing_forbidden"
        )


@transaction.atomic
def share_session(
    session: Session, *, actor: Member, member: Member | None = None, team: Team | None = None
) -> None:
    """With neither `member` nor `team`, the whole organization. Sub-agents come with it."""
    require_shareable(actor, session)
    if member == actor:
        raise Problem("You own this session, so you can already read it.")
    if member is None:
        require_allowed(actor.organization, with_team=team is not None)
        if session.key_id:
            raise Conflict("An encrypted session is shared only by name.", code="encrypted")
    grant(session, actor=actor, member=member, team=team)


def grant(
    session: Session,
    *,
    actor: Member,
    member: Member | None = None,
    team: Team | None = None,
    **details: object,
) -> None:
    share, is_new = Share.objects.get_or_create(
        organization_id=session.organization_id, session=session, member=member, team=team
    )
    if is_new:
        audit.record("session.shared", actor=actor, subject=session, to=share.audience, **details)


@transaction.atomic
def unshare_session(session: Session, share_id: int, *, actor: Member) -> None:
    require_owner(actor, session)
    share = shares_of(session).filter(id=share_id).first()
    if share is None:
        raise NotFound("This session has no share with that id.", code="share_not_found")
    share.delete()
    audit.record("session.unshared", actor=actor, subject=session.root, to=share.audience)


@transaction.atomic
def make_private(session: Session, *, actor: Member) -> None:
    """Ends every share and outside link."""
    require_owner(actor, session)
    for share in shares_of(session):
        unshare_session(session, share.id, actor=actor)
    for link in open_links(session):
        revoke_link(session, link.id, actor=actor)
