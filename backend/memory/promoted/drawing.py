"""The stage that keeps a session's drawn memories in step with its messages."""

import hashlib
from collections import Counter
from uuid import UUID

from django.db.models import Max, Min, Q

from backend.archive import work
from backend.archive.messages import in_order
from backend.archive.models import Message, Session
from backend.archive.projects import relative_path, root_of
from backend.common.text import storable
from backend.memory.models.memories import ID_DIGITS, ID_PREFIX, NOTE, Body, Memory
from backend.memory.promoted import likeness
from backend.memory.promoted.findings import CONFIDENCE, findings_in
from backend.memory.promoted.sentences import paths_in
from backend.transcripts.model import Kind

# How far back into the current turn a run looks for the failure that a fix answers.
LOOK_BACK_MESSAGES = 150
# Of one author in one project, the newest that a new memory is compared with.
NEIGHBOURS_MAX = 500


def _draw(job: work.Job) -> None:
    session = job.session
    # A sub-agent's user is another model.
    if session.is_subagent or session.key_id:
        with job.commit():
            return
    span = job.changes().aggregate(first=Min("position"), last=Max("position"))
    stretch = _stretch(session, span["first"], span["last"]) if span["last"] is not None else []
    changed = {message.id for message in stretch if message.position >= span["first"]}
    drawn = _memories_in(session, stretch)
    with job.commit():
        known = {memory.id: memory for memory in session.memories.select_for_update(no_key=True)}
        if known:
            _drop_unfounded(session, changed, drawn)
        for memory in known.values():
            if memory.lexemes is None and memory.body.text:  # It was hidden by `on_purge`.
                memory.write(memory.body)
                memory.save()
        new = [memory for memory in drawn if memory.id not in known]
        for memory in drawn:
            old = known.get(memory.id)
            if old and not old.is_edited and old.body != memory.body:
                old.write(memory.body)
                old.save()
        if new:
            _add(session, new)


def _stretch(session: Session, first: int, last: int) -> list[Message]:
    messages = Message.objects.filter(session=session)
    before = messages.filter(position__range=(first - LOOK_BACK_MESSAGES, first), kind=Kind.USER)
    start = before.aggregate(at=Max("position", default=first - LOOK_BACK_MESSAGES))["at"]
    kinds = (Kind.USER, Kind.ASSISTANT, Kind.TOOL_RESULT)
    wanted = Q(kind__in=kinds) | Q(action__in=("ask", "plan"))
    return list(in_order(messages.filter(wanted, position__range=(start, last))))


def _memories_in(session: Session, stretch: list[Message]) -> list[Memory]:
    by_key = {message.entry.key: message for message in stretch}
    memories, numbers = [], Counter[str]()
    for finding in findings_in([message.entry for message in stretch]):
        message, root = by_key[finding.source.key], root_of(session)
        numbers[name := f"{message.id} {finding.kind}"] += 1
        digest = hashlib.sha256(f"{name} {numbers[name]}".encode()).hexdigest()
        memory = Memory(
            id=ID_PREFIX + digest[:ID_DIGITS],
            organization_id=session.organization_id,
            session=session,
            message_id=message.id,
            author_id=session.owner_id,
            project_id=session.project_id,
            branch=session.branch,
            kind=finding.kind,
            at=message.at or session.last_activity_at,
            base_confidence=CONFIDENCE[finding.kind],
        )
        files = [relative_path(path, root) for path in finding.files] or paths_in(finding.text)
        memory.write(Body(storable(finding.text), [finding.kind], files))
        memories.append(memory)
    return memories


def _drop_unfounded(session: Session, changed: set[UUID], drawn: list[Memory]) -> None:
    """Their message was retracted, or no longer says it."""
    gone = ~Q(message_id__in=Message.objects.filter(session=session).values("id"))
    untouched = session.memories.filter(is_touched=False).exclude(kind=NOTE)
    unfounded = untouched.filter(gone | Q(message_id__in=changed))
    unfounded.exclude(id__in=[memory.id for memory in drawn]).delete()


def _add(session: Session, new: list[Memory]) -> None:
    """Sessions arrive in any order, so a new memory may be the one that is overturned."""
    own = Memory.objects.filter(
        author=session.owner_id, project=session.project_id, lexemes__isnull=False
    )
    newest = own.filter(superseded_by=None).defer("lexemes", "vector").order_by("-at")
    known = [_Said(memory) for memory in newest[:NEIGHBOURS_MAX]]
    for this in map(_Said, new):
        memory = this.memory
        later = [other for other in known if other.memory.at > memory.at]
        earlier = [other for other in known if other.memory.at <= memory.at]
        memory.superseded_by = next((one.memory for one in later if one.overturns(this)), None)
        same = (one.memory for one in known if likeness.is_repeat(one.words, this.words))
        memory.duplicate_of = next(same, None)
        memory.save(force_insert=True)
        overturned = [one for one in earlier if this.overturns(one)]
        if ids := [one.memory.id for one in overturned]:
            own.filter(id__in=ids).update(superseded_by=memory)
            own.filter(duplicate_of__in=ids).update(duplicate_of=None)  # It may be said anew.
        known = [one for one in known if one not in overturned]
        known += [this] if memory.superseded_by is None else []


class _Said:
    def __init__(self, memory: Memory) -> None:
        self.memory, self.text = memory, memory.body.text
        self.words = likeness.words_of(self.text)

    def overturns(self, other: "_Said") -> bool:
        """What a person stored, pinned or shared is superseded only by hand."""
        return (
            self.memory.kind in ("correction", "decision")
            and other.memory.kind in ("correction", "decision", "answer")
            and not other.memory.is_touched
            and likeness.overturns(self.text, other.text)
        )


DRAW = work.register(work.Stage("draw", "slow", _draw, live_delay_seconds=20))
