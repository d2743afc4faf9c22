from backend.archive.models.keys import DataKey
from backend.archive.models.messages import Message, Reply
from backend.archive.models.originals import Blob, ParserState, Segment, Stream
from backend.archive.models.sessions import Derived, Project, Session, Tombstone
from backend.archive.models.sharing import OutsideLink, Share, SharingDefault
from backend.archive.models.work import Work

__all__ = [
    "Blob",
    "DataKey",
    "Derived",
    "Message",
    "OutsideLink",
    "ParserState",
    "Project",
    "Reply",
    "Segment",
    "Session",
    "Share",
    "SharingDefault",
    "Stream",
    "Tombstone",
    "Work",
]
