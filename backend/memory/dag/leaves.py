"""Cuts a session's messages into runs, and makes a leaf of each."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from backend.archive import codec
from backend.archive.models import Message, Session
from backend.archive.projects import relative_path, root_of
from backend.common import jsonio
from backend.common.tokens import estimate_tokens
from backend.memory.extractive.notes import notes_on
from backend.memory.extractive.summary import headline, summarize
from backend.memory.models.summaries import EXTRACTIVE, ID_PREFIX, Basis, Summary
from backend.transcripts.model import Entry, Kind

LEAF_MAX_INPUT_TOKENS = 20_000
LEAF_MAX_TOKENS = 1200
# Less than this cannot be said any shorter, so it waits for more.
LEAF_MIN_INPUT_TOKENS = 40
# From here on, a leaf ends where the user next speaks.
LEAF_ENOUGH_TOKENS = 10_000
LEAF_MAX_MESSAGES = 1000
MAX_SHARE_OF_INPUT = 0.6
MODEL_TRIES = 2


def source_text(entry: Entry) -> str:
    """All of an entry that any summarizer may read."""
    if entry.recalled:
        return ""
    if entry.kind is Kind.TOOL_CALL and entry.arguments is not None:
        return jsonio.dumps(entry.arguments).decode()
    return entry.text


def path_shortener(session: Session) -> Callable[[str], str]:
    return partial(relative_path, root=root_of(session))


def summary_id(depth: int, first_message_id: UUID) -> str:
    digest = hashlib.blake2b(first_message_id.bytes + bytes([depth]), digest_size=8)
    return ID_PREFIX + digest.hexdigest()


@dataclass
class Run:
    messages: list[Message] = field(default_factory=list)
    tokens: int = 0
    is_closed: bool = False  # More messages would start another run.

    def ends_before(self, message: Message, tokens: int) -> bool:
        return self.tokens >= LEAF_MIN_INPUT_TOKENS and (
            self.tokens + tokens > LEAF_MAX_INPUT_TOKENS
            or len(self.messages) >= LEAF_MAX_MESSAGES
            or (self.tokens >= LEAF_ENOUGH_TOKENS and message.kind == Kind.USER)
        )


def runs(messages: Iterable[Message], former_ends: Collection[UUID]) -> Iterator[Run]:
    """Cuts where earlier leaves ended too, which keeps their ids through a rebuild."""
    run = Run()
    for message in messages:
        tokens = estimate_tokens(source_text(message.entry))
        if run.is_closed or run.ends_before(message, tokens):
            run.is_closed = True
            yield run
            run = Run()
        run.messages.append(message)
        run.tokens += tokens
        run.is_closed = message.id in former_ends and run.tokens >= LEAF_MIN_INPUT_TOKENS
    if run.tokens >= LEAF_MIN_INPUT_TOKENS:
        yield run


def make_leaf(session: Session, run: Run) -> Summary:
    relative = path_shortener(session)
    digest = hashlib.blake2b(digest_size=16)
    notes = []
    for message in run.messages:
        digest.update(message.id.bytes + source_text(message.entry).encode(errors="surrogatepass"))
        notes += notes_on(message.entry, message.public_id, relative)
    first, last = run.messages[0], run.messages[-1]
    times = [message.at for message in run.messages if message.at]
    leaf = Summary(
        id=summary_id(0, first.id),
        organization_id=session.organization_id,
        session=session,
        depth=0,
        first_position=first.position,
        last_position=last.position,
        first_message_id=first.id,
        last_message_id=last.id,
        message_count=len(run.messages),
        started_at=min(times, default=None),
        ended_at=max(times, default=None),
        source_tokens=run.tokens,
        max_tokens=min(LEAF_MAX_TOKENS, int(run.tokens * MAX_SHARE_OF_INPUT)),
        model_tries_left=MODEL_TRIES,
    )
    set_basis(leaf, Basis(digest.hexdigest(), headline(notes), notes))
    leaf.write(summarize(notes, leaf.message_count, leaf.max_tokens), EXTRACTIVE)
    return leaf


def set_basis(summary: Summary, basis: Basis) -> None:
    summary.sealed_basis = codec.seal(jsonio.dumps(basis), summary.session.key_id)
