from backend.archive import holders
from backend.archive.models import Session
from backend.memory.dag.fold import FOLD
from backend.memory.models import Document
from backend.memory.promoted.drawing import DRAW
from backend.memory.promoted.keeping import KEEPER
from backend.memory.summarizers.rewriting import REWRITE

__all__ = ["DRAW", "FOLD", "KEEPER", "REWRITE"]


@holders.on_purge
def _drop_document(session: Session, reason: holders.Reason) -> None:
    """It may hold a secret cut short or reworded, which a scrub cannot find."""
    if reason == "scrubbed":
        Document.objects.filter(session=session).delete()
