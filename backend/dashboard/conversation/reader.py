"""Who is reading, and where their links lead."""

from dataclasses import dataclass
from urllib.parse import urlencode

from backend.accounts.models import Member
from backend.archive.models import Session


@dataclass(frozen=True)
class Reader:
    viewer: Member | None  # None: someone who holds an outside link.
    outside_url: str = ""
    prose_only: bool = False

    def url(self, session: Session, **query: object) -> str:
        path = self.outside_url or f"/sessions/{session.id}"
        if self.outside_url and session.is_subagent:
            query["agent"] = session.id
        if query.pop("prose", self.prose_only):
            query["prose"] = 1
        return f"{path}?{urlencode(query)}" if query else path

    def message_url(self, session: Session, public_id: str) -> str:
        if self.outside_url:
            return f"{self.url(session, at=public_id, prose=False)}#{public_id}"
        return f"/messages/{public_id}"
