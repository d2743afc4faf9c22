"""Sessions related to one: those that changed the same files, then those on the same subject."""

from django.db.models import Count, Max

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.common.text import counted
from backend.search.embedding.nearness import similar_sessions
from backend.search.models import Touch

BY_FILES, IN_ALL = 3, 5


def related_to(viewer: Member, session: Session) -> list[tuple[Session, str]]:
    """Each with the reason."""
    changes = Touch.objects.filter(organization=viewer.organization_id).exclude(how="read")
    visible = Session.objects.visible_to(viewer).exclude(root=session.root_id)
    overlaps = (
        changes.filter(
            session__in=visible.filter(project=session.project_id),
            path__in=changes.filter(session__root=session.root_id).values("path"),
        )
        .values("session__root")
        .annotate(files=Count("path", distinct=True), latest=Max("at"))
        .order_by("-files", "-latest")[:BY_FILES]
    )
    reasons = {
        row["session__root"]: f"{counted(row['files'], 'file')} in common" for row in overlaps
    }
    for other, _ in similar_sessions(viewer, session, IN_ALL):
        reasons.setdefault(other.id, "Similar subject")
    found = visible.in_bulk(reasons)
    return [(found[key], reason) for key, reason in reasons.items() if key in found][:IN_ALL]
