"""Nearness in meaning. Stretches choose the sessions, and then their passages are compared.

Both scans are exact and already filtered. An approximate index filters afterwards, and so starves
a member who may see little of an organization.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.archive.rows import ROW_RELATIONS
from backend.search.embedding import providers
from backend.search.scope import Scope, fetch

RELATED_FROM_SIMILARITY = 0.5


@dataclass(frozen=True)
class Meaning:
    model: str
    vector: str  # As Postgres reads it.

    @classmethod
    def of(cls, text: str) -> "Meaning":
        """For a caller who is waiting. Raises NoModel."""
        embedder = providers.embedder()
        (vector,) = embedder.embed([text], hurry=True)
        return cls(embedder.name, f"[{','.join(f'{x:.5f}' for x in vector)}]")


@dataclass(frozen=True)
class Near:
    session_id: UUID
    root_id: UUID
    stretch_similarity: float  # The cosine of its nearest stretch.


@dataclass(frozen=True)
class NearPassage(Near):
    similarity: float
    digest: int
    session_messages: int


def nearest_sessions(scope: Scope, meaning: Meaning, limit: int) -> list[Near]:
    rows = fetch(
        f"""
        SELECT session_id, root_id, -distance FROM (
            SELECT session_id, min(vector <#> %s::halfvec) AS distance FROM search_stretch
            WHERE organization_id = %s AND model = %s AND (session_id IN ({scope.ids_sql})) IS TRUE
            GROUP BY session_id ORDER BY distance LIMIT %s
        ) near JOIN archive_session ON id = session_id ORDER BY distance
        """,
        [meaning.vector, scope.organization_id, meaning.model, *scope.ids_params, limit],
    )
    return [Near(*row) for row in rows]


def nearest_passages(session_ids: Iterable[UUID], meaning: Meaning) -> list[NearPassage]:
    """One for each of the sessions that has vectors."""
    rows = fetch(
        """
        SELECT id, root_id, -stretch.distance, -passage.distance, digest, message_count
        FROM archive_session session, LATERAL (
            SELECT vector <#> %s::halfvec AS distance FROM search_stretch
            WHERE session_id = session.id AND (model = %s) IS TRUE ORDER BY distance LIMIT 1
        ) stretch, LATERAL (
            SELECT digest, vector <#> %s::halfvec AS distance FROM search_embedding
            WHERE session_id = session.id AND model = %s ORDER BY distance LIMIT 1
        ) passage WHERE id = ANY(%s::uuid[])
        """,
        [*(meaning.vector, meaning.model) * 2, list(session_ids)],
    )
    return [NearPassage(*row) for row in rows]


def similar_sessions(
    viewer: Member, session: Session, limit: int = 5
) -> list[tuple[Session, float]]:
    """Other root sessions on the same subject, with their cosines. Empty without vectors."""
    model = providers.model_name()
    ((centre,),) = fetch(
        "SELECT l2_normalize(avg(vector))::text FROM search_stretch "
        "WHERE session_id = %s AND model = %s",
        [session.id, model],
    )
    if centre is None:
        return []
    others = Session.objects.visible_to(viewer).roots().exclude(id=session.root_id)
    near = nearest_sessions(Scope.of(viewer.organization_id, others), Meaning(model, centre), limit)
    found = others.select_related(*ROW_RELATIONS).in_bulk([one.session_id for one in near])
    return [
        (found[one.session_id], one.stretch_similarity)
        for one in near
        if one.stretch_similarity >= RELATED_FROM_SIMILARITY and one.session_id in found
    ]
