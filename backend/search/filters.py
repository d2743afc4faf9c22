"""Which sessions a request is about. Permission and filters come before any ranking."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.projects import access_projects
from backend.common.paging import BadCursor, decode_cursor
from backend.search.paths import touches_of

RECORD_TYPES = ("session", "subagent", "memory")


@dataclass(frozen=True, kw_only=True)
class Filters:
    scope: str | None = None
    project_name: str = ""
    file_path: str = ""
    record_type: str = ""
    date_from: datetime | None = None  # A session counts if any of it falls between the two.
    date_to: datetime | None = None
    client: str = ""
    owner: str = ""  # An email address.
    model: str = ""
    branch: str = ""

    @property
    def by_root(self) -> bool:
        """Whether what a sub-agent did counts for its parent."""
        return self.record_type != "subagent"

    def sessions(self, viewer: Member) -> QuerySet[Session]:
        """With their sub-agents, unless those alone were asked for."""
        sessions = Session.objects.visible_to(viewer, self.scope)
        whole = "root__" if self.by_root else ""
        conditions = {
            "client": self.client,
            "owner__user__email__iexact": self.owner,
            f"{whole}model__icontains": self.model,
            f"{whole}branch": self.branch,
            f"{whole}last_activity_at__gte": self.date_from,
            f"{whole}started_at__lte": self.date_to,
        }
        sessions = sessions.filter(**{name: value for name, value in conditions.items() if value})
        if self.project_name:
            sessions = sessions.filter(project__in=access_projects(viewer, self.project_name))
        if not self.by_root:
            sessions = sessions.exclude(agent_id="")
        if self.file_path:
            touches = touches_of(viewer, sessions, self.file_path)
            key = "root" if self.by_root else "id"
            sessions = sessions.filter(**{f"{key}__in": touches.values(f"session__{key}")})
        return sessions

    def listed(self, viewer: Member) -> QuerySet[Session]:
        """Those that would each be a row."""
        sessions = self.sessions(viewer)
        return sessions.filter(agent_id="") if self.by_root else sessions


def offset_of(cursor: str, below: int = 10**6) -> int:
    """Ranked lists have no key to page by."""
    match decode_cursor(cursor) if cursor else [0]:
        case [int(offset)] if 0 <= offset < below:
            return offset
    raise BadCursor
