"""The embed stage: gives a vector to what people and assistants said. Tool text gets none."""

from django.db import connection
from django.db.models import Q

from backend.archive import work
from backend.archive.models import Session
from backend.search import texts
from backend.search.embedding import providers
from backend.search.models import Embedding, Passage, Stretch
from backend.search.passages import Source

# A few seconds of one core.
STEP_PASSAGES = 96
STRETCH_MESSAGES = 48
WITHOUT_MODEL_RETRY_SECONDS = 180


def embed_step(job: work.Job) -> None:
    session, model = job.session, job.version
    if not model or session.key_id:
        with job.commit():
            return
    said = Passage.objects.filter(session=session, source__lte=Source.ASSISTANT)
    stored = Embedding.objects.filter(session=session)
    known = set(stored.filter(model=model).values_list("digest", flat=True))
    wanted = dict(said.exclude(message__copied=True).order_by("id").values_list("digest", "id"))
    missing = [passage_id for digest, passage_id in wanted.items() if digest not in known]
    batch = texts.read(texts.with_ids(missing[:STEP_PASSAGES]))
    try:
        vectors = providers.embedder().embed([text for _, text in batch]) if batch else []
    except providers.NoModel:
        # Beyond what `work.pending` counts, so that nothing waits for a model that may never come.
        job.again(WITHOUT_MODEL_RETRY_SECONDS)
        return
    added = [
        Embedding(
            organization_id=session.organization_id,
            session=session,
            digest=passage.digest,
            stretch=passage.message.position // STRETCH_MESSAGES if passage.message else 0,
            model=model,
            vector=vector,
        )
        for (passage, _), vector in zip(batch, vectors, strict=True)
    ]
    stale = stored.filter(~Q(model=model) | Q(digest__in=known - wanted.keys()))
    with job.commit():
        changed = {*stale.values_list("stretch", flat=True), *(row.stretch for row in added)}
        if changed:
            stale.delete()
            Embedding.objects.bulk_create(added)
            _average(session, sorted(changed))
    if batch and len(missing) > STEP_PASSAGES:
        job.again()


EMBED = work.register(
    work.Stage("embed", "slow", embed_step, providers.model_name, live_delay_seconds=10)
)


def _average(session: Session, stretches: list[int]) -> None:
    Stretch.objects.filter(session=session, number__in=stretches).delete()
    with connection.cursor() as cursor:
        cursor.execute(
            """
            INSERT INTO search_stretch (organization_id, session_id, number, model, vector)
            SELECT organization_id, session_id, stretch, model, l2_normalize(avg(vector))
            FROM search_embedding WHERE session_id = %s AND stretch = ANY(%s)
            GROUP BY 1, 2, 3, 4
            """,
            [session.id, stretches],
        )
