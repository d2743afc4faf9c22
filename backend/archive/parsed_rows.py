"""Writes what a parser returned as rows, at the cost of what changed."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from backend.archive import codec
from backend.archive.models import Message, ParserState, Reply, Session
from backend.common import jsonio
from backend.common.database import any_of, copy_rows, hash64, lock_until_commit
from backend.common.text import one_line
from backend.transcripts.model import Entry, Kind, Parsed, Usage

_SHARED_COLUMNS = {
    "id": "uuid",
    "organization_id": "uuid",
    "session_id": "uuid",
    "run": "int4",
    "at": "timestamptz",
    "fingerprint": "int8",
}
_MESSAGE_COLUMNS = _SHARED_COLUMNS | {
    "copied": "bool",
    "revision": "int4",
    "kind": "varchar",
    "action": "varchar",
    "failed": "bool",
    "recalled": "bool",
    "size": "int4",
    "body": "bytea",
    "position": "int4",
}
_TOKENS = ("input", "output", "cache_read", "cache_write", "cache_write_hour")
_REPLY_COLUMNS = (
    _SHARED_COLUMNS
    | {"copied": "bool", "message_id": "uuid", "model": "varchar", "total": "bool"}
    | {f"{kind}_tokens": "int8" for kind in _TOKENS}
)
TOKENS_MAX = 10**12
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def row_id(session_id: UUID, key: str) -> UUID:
    """Starts like the session's id, which keeps a session's rows together in the index."""
    digest = hashlib.blake2b(
        key.encode(errors="surrogatepass"), key=session_id.bytes, digest_size=12
    )
    return UUID(bytes=session_id.bytes[:4] + digest.digest())


def plausible_time(at: datetime | None) -> datetime | None:
    if at is None:
        return None
    at = at if at.tzinfo else at.replace(tzinfo=UTC)
    return at if _EARLIEST <= at <= datetime.now(UTC) + timedelta(days=3650) else None


class RowWriter:
    """Encodes when it is made, so that the transaction holds only the writes."""

    def __init__(self, session: Session, state: ParserState, parsed: Parsed) -> None:
        self.session, self.state, self.parsed = session, state, parsed
        self.messages = {row[0]: row for row in map(self._message_row, parsed.entries)}
        self.replies = {row[0]: row for row in map(self._reply_row, parsed.usage)}

    def write(self) -> None:
        if self.parsed.retracted:
            self._delete(self._rows(Message, self.parsed.retracted))
        if self.parsed.retracted_usage:
            self._rows(Reply, self.parsed.retracted_usage).delete()
        if self.messages:
            self._write_messages()
        if self.replies:
            if self.session.revision > 1:
                Reply.objects.filter(any_of("id", self.replies, "uuid")).delete()
            copy_rows(Reply, _REPLY_COLUMNS, self.replies.values())

    def drop_older_runs(self) -> None:
        self._delete(Message.objects.filter(session=self.session, run__lt=self.state.run))
        Reply.objects.filter(session=self.session, run__lt=self.state.run).delete()

    def settle_copies(self) -> None:
        """Of the owner's sessions that hold one record, all but the likeliest source are copies.

        It comes last in the transaction, as it holds a lock on all of the owner's parsing.
        """
        lock_until_commit("copies", self.session.owner_id)
        for model, rows in ((Message, self.messages), (Reply, self.replies)):
            if marks := [row[5] for row in rows.values() if row[5] is not None and not row[6]]:
                self._settle(model, marks)

    def _settle(self, model: type[Message | Reply], marks: list[int]) -> None:
        holders = model.objects.filter(any_of("fingerprint", marks, "int8"), copied=False)
        others = holders.exclude(session=self.session)
        for rival in Session.objects.filter(id__in=others.values("session")):
            shared = list(holders.filter(session=rival).values_list("fingerprint", flat=True))
            copy = max(self.session, rival, key=_likeness_to_a_copy)
            holders.filter(any_of("fingerprint", shared, "int8"), session=copy).update(copied=True)

    def _rows(self, model: type[Message | Reply], keys: Iterable[str]) -> QuerySet[Any]:
        ids = [row_id(self.session.id, key) for key in keys]
        return model.objects.filter(any_of("id", ids, "uuid"))

    def _write_messages(self) -> None:
        known = Message.objects.filter(any_of("id", self.messages, "uuid"))
        existing = {message.id: message for message in known} if self.session.revision > 1 else {}
        added, changed = [], []
        for message_id, row in self.messages.items():
            old = existing.get(message_id)
            if old is None:
                added.append((*row, self._next_position()))
                self._count(row[8], 1)
                continue
            is_this_run = old.run == self.state.run
            position = old.position if is_this_run else self._next_position()
            new = Message(**dict(zip(_MESSAGE_COLUMNS, (*row, position), strict=True)))
            if not is_this_run or _content(old) != _content(new):
                changed.append(new)
                self._count(old.kind, -1)
                self._count(new.kind, 1)
        if added:
            copy_rows(Message, _MESSAGE_COLUMNS, added)
        Message.objects.bulk_create(
            changed,
            batch_size=500,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=list(_MESSAGE_COLUMNS)[3:],
        )

    def _next_position(self) -> int:
        self.state.next_position += 1
        return self.state.next_position - 1

    def _delete(self, messages: QuerySet[Message]) -> None:
        for kind in messages.values_list("kind", flat=True):
            self._count(kind, -1)
        messages.only("id").delete()

    def _count(self, kind: str, change: int) -> None:
        self.session.entry_count += change
        if kind in (Kind.USER, Kind.ASSISTANT):
            self.session.message_count += change
        elif kind == Kind.TOOL_CALL:
            self.session.tool_call_count += change

    def _shared_values(self, item: Entry | Usage) -> tuple[Any, ...]:
        session = self.session
        return (
            row_id(session.id, item.key),
            session.organization_id,
            session.id,
            self.state.run,
            plausible_time(item.at),
            hash64(session.owner_id.int, item.fingerprint) if item.fingerprint else None,
        )

    def _message_row(self, entry: Entry) -> tuple[Any, ...]:
        body = jsonio.dumps(entry)
        return (
            *self._shared_values(entry),
            entry.copied,
            self.session.revision,
            entry.kind.value,
            entry.tool.action.value if entry.tool else "",
            entry.failed,
            entry.recalled,
            len(body),
            codec.seal(body, self.session.key_id),
        )

    def _reply_row(self, usage: Usage) -> tuple[Any, ...]:
        return (
            *self._shared_values(usage),
            # A copy that can be matched counts until its source arrives: the tokens were spent.
            usage.copied and not usage.fingerprint,
            row_id(self.session.id, usage.entry_key) if usage.entry_key else None,
            one_line(usage.model, 200),
            usage.total,
            *(min(max(getattr(usage, f"{kind}_tokens"), 0), TOKENS_MAX) for kind in _TOKENS),
        )


def _content(message: Message) -> Entry:
    """Without its origin, which differs each time that a rewritten file repeats it."""
    entry = jsonio.load_as(codec.unseal(message.body), Entry)
    entry.origin = None
    return entry


def _likeness_to_a_copy(session: Session) -> tuple[bool, bool, datetime]:
    return bool(session.forked_from), session.is_subagent, session.last_activity_at
