"""The index stage: passages, file touches and command runs, at the cost of what changed."""

import posixpath
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Model, QuerySet

from backend.archive import holders, work
from backend.archive.models import Derived, Message, Session
from backend.archive.projects import relative_path, root_of
from backend.common.database import any_of, copy_rows, hash64
from backend.search import failures, statistics, tokens
from backend.search.embedding.stage import EMBED
from backend.search.fields import binary_tsvector, tsvector
from backend.search.models import (
    NAME_MAX_CHARS,
    PATH_MAX_CHARS,
    Document,
    Embedding,
    Lineage,
    Passage,
    Run,
    Stretch,
    Touch,
)
from backend.search.passages import LAST_PROSE, Source, heading, searchable_text, source_of, spans
from backend.transcripts.model import Entry, Kind

VERSION = "1"
Row = tuple[Any, ...]

_OWNERS = {"message_id": "uuid", "organization_id": "uuid", "session_id": "uuid"}
_EVENT = _OWNERS | {"position": "int4", "at": "timestamptz"}
# A tsvector is sent as bytes, already in its binary form.
_COLUMNS: dict[type[Model], dict[str, str]] = {
    Passage: _OWNERS
    | {"digest": "int8", "start": "int4", "end": "int4"}
    | {"source": "int2", "lineage": "int2", "lexemes": "bytea"},
    Touch: _EVENT
    | {"path": "varchar", "name": "varchar", "how": "varchar", "shell": "bool"}
    | {"start_line": "int4", "end_line": "int4"},
    Run: _EVENT | {"steps": "int8[]", "failed": "bool", "signature": "int8", "lexemes": "bytea"},
}


def index_step(job: work.Job) -> None:
    session = job.session
    messages = list(job.changes())
    rows = _Rows(session)
    for message in messages:
        # What a sub-agent copied is its parent's, which is always shown and shared with it.
        if not message.recalled and not (message.copied and session.is_subagent):
            rows.add(message)
    new_heading = rows.add_heading(always=job.from_start)
    ids = [message.id for message in messages]
    with job.commit():
        if not Session.objects.filter(id=session.id, revision=session.revision).exists():
            rows.keep_only(Message.objects.filter(any_of("id", ids, "uuid")))
        if new_heading:
            Passage.objects.filter(session=session, source=Source.TITLE).delete()
        for model, columns in _COLUMNS.items():
            model._default_manager.filter(any_of("message_id", ids, "uuid")).delete()
            if rows.of[model]:
                copy_rows(model, columns, rows.of[model])
        if not session.key_id:
            work.owe(session, EMBED, live=job.work.live)


INDEX = work.register(work.Stage("index", "pipeline", index_step, lambda: VERSION))


class _Rows:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.folder = root_of(session)
        self.marks = [statistics.mark(session.organization_id, prose) for prose in (False, True)]
        self.of: dict[type[Model], list[Row]] = {model: [] for model in _COLUMNS}

    def add(self, message: Message) -> None:
        entry, session = message.entry, self.session
        owners = (message.id, session.organization_id, session.id)
        event = (*owners, message.position, message.at or session.started_at)
        if entry.files and not entry.failed:
            self.of[Touch] += ((*event, *touch) for touch in self._touches(entry))
        if session.key_id:
            return
        self._add_passages(message.id, searchable_text(entry), source_of(entry), message)
        if outcome := failures.outcome_of(entry):
            words = tokens.lexemes("\n".join(map(failures.stable, outcome.errors)))
            signature = failures.signature(outcome.errors)
            self.of[Run].append(
                (*event, outcome.steps, outcome.failed, signature, binary_tsvector(words))
            )

    def add_heading(self, *, always: bool) -> bool:
        """False if the one in the index is still right."""
        if self.session.key_id:
            return False
        text = heading(self.session)
        words = tsvector(tokens.lexemes(text) | {self.marks[True]})
        known = Passage.objects.filter(session=self.session, source=Source.TITLE)
        if not always and known.filter(lexemes__same=words, end=len(text)).exists():
            return False
        # A fork repeats its parent's title along with its first request.
        requests = Message.objects.filter(session=self.session, kind=Kind.USER)
        first = requests.order_by("position").only("fingerprint", "copied").first()
        self._add_passages(None, text, Source.TITLE, first or Message(copied=False))
        return True

    def keep_only(self, alive: QuerySet[Message]) -> None:
        """The parser may have retracted messages since they were read."""
        ids = {None, *alive.values_list("id", flat=True)}
        self.of = {model: [r for r in rows if r[0] in ids] for model, rows in self.of.items()}

    def _add_passages(
        self, message_id: UUID | None, text: str, source: Source, origin: Message
    ) -> None:
        owners = (message_id, self.session.organization_id, self.session.id)
        traceable = Lineage.TRACEABLE if origin.fingerprint else Lineage.UNRELATED
        lineage = Lineage.COPIED if origin.copied else traceable
        mark = self.marks[source <= LAST_PROSE]
        for start, end in spans(text):
            passage = text[start:end]
            if words := tokens.lexemes(passage):
                words.add(mark)
                digest = hash64(origin.fingerprint, source, passage)
                self.of[Passage].append(
                    (*owners, digest, start, end, source, lineage, binary_tsvector(words))
                )

    def _touches(self, entry: Entry) -> Iterator[Row]:
        for file in entry.files:
            path = relative_path(file.path, self.folder)[-PATH_MAX_CHARS:]
            name = posixpath.basename(path).lower()[-NAME_MAX_CHARS:]
            lines = (n if n and 0 < n < 2**31 else None for n in (file.start_line, file.end_line))
            yield path, name, file.how, file.shell, *lines


@holders.on_purge
def unindex(session: Session, reason: holders.Reason) -> None:
    """Takes a session out of every index, other apps' too, and out of the term statistics."""
    touches = () if reason == "encrypted" else (Touch,)
    for model in (Passage, Embedding, Stretch, Run, *touches):
        model._default_manager.filter(session=session).delete()
    for other in apps.get_models():
        if issubclass(other, Document) and issubclass(other, Derived):
            other._default_manager.filter(session=session).update(**other.UNSEARCHABLE)
    statistics.forget(session.organization_id)
