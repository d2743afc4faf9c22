"""How far search by meaning has come with a viewer's sessions."""

from typing import TypedDict

from backend.accounts.models import Member
from backend.archive.models import Session, Work
from backend.search.embedding import providers
from backend.search.embedding.stage import EMBED


class EmbeddingProgress(TypedDict):
    model: str | None
    sessions: int
    embedded: int
    problem: str | None  # Why search is by keyword only just now.


def embedding_progress(viewer: Member) -> EmbeddingProgress:
    model, problem = providers.model_name(), None
    try:
        providers.embedder().embed(["probe"], hurry=True)
    except providers.NoModel as reason:
        problem = str(reason)
    sessions = Session.objects.visible_to(viewer).filter(key=None, revision__gt=0)
    done = Work.objects.filter(session__in=sessions, stage=EMBED.name, version=model, due_at=None)
    return EmbeddingProgress(
        model=model or None,
        sessions=sessions.count(),
        embedded=done.count() if model else 0,
        problem=problem,
    )
