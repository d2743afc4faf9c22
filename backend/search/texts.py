"""Reads passages' text back from their messages."""

from collections.abc import Iterable

from django.db.models import QuerySet

from backend.archive.models import Message, Session
from backend.common.database import any_of
from backend.search.models import Passage
from backend.search.passages import heading, searchable_text


def with_ids(ids: Iterable[int]) -> QuerySet[Passage]:
    return Passage.objects.filter(any_of("id", ids, "int8"))


def read(passages: QuerySet[Passage]) -> list[tuple[Passage, str]]:
    """Each has its `message` loaded, once however many passages it has."""
    rows = list(passages.defer("lexemes"))
    ids = {passage.message_id for passage in rows if passage.message_id}
    messages = {m.id: m for m in Message.objects.filter(any_of("id", ids, "uuid"))}
    texts = {message.id: searchable_text(message.entry) for message in messages.values()}
    headed = {passage.session_id for passage in rows if passage.message_id is None}
    sessions = Session.objects.select_related("project").in_bulk(headed) if headed else {}
    found = []
    for passage in rows:
        if passage.message_id is None:
            if session := sessions.get(passage.session_id):
                found.append((passage, heading(session)))
        elif message := messages.get(passage.message_id):
            passage.message = message
            found.append((passage, texts[message.id][passage.start : passage.end]))
    return found
