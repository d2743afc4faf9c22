"""Gives vectors to other apps' documents."""

from collections.abc import Sequence

from django.apps import apps

from backend.search.embedding import providers
from backend.search.models import EmbeddedDocument

BATCH_DOCUMENTS = 64


def embed_now(rows: Sequence[EmbeddedDocument], *, hurry: bool = True) -> bool:
    """For saved rows. False if there is no model just now; the periodic task will catch up."""
    rows = [row for row in rows if row.lexemes is not None]
    try:
        embedder = providers.embedder()
        vectors = embedder.embed([row.search_text() for row in rows], hurry=hurry) if rows else []
    except providers.NoModel:
        return False
    for row, vector in zip(rows, vectors, strict=True):
        # Its text may have been changed or encrypted meanwhile.
        same = type(row)._default_manager.filter(pk=row.pk, lexemes__same=row.lexemes)
        same.update(vector=vector, vector_model=embedder.name)
    return True


def embed_waiting() -> bool:
    """One batch of each kind. True if more may be waiting."""
    more = False
    for kind in apps.get_models() if providers.model_name() else ():
        if issubclass(kind, EmbeddedDocument):
            waiting = kind._default_manager.exclude(vector_model=providers.model_name())
            rows = list(waiting.filter(lexemes__isnull=False)[:BATCH_DOCUMENTS])
            more |= embed_now(rows, hurry=False) and len(rows) == BATCH_DOCUMENTS
    return more
