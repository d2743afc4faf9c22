from celery import shared_task

from backend.search.embedding import documents


@shared_task
def embed_documents() -> None:
    if documents.embed_waiting():
        embed_documents.delay()
