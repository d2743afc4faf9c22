"""What pages, documents and injection read of a session's DAG. Callers have checked access."""

from django.db.models import Count, Min, Q, QuerySet

from backend.archive.messages import in_order
from backend.archive.models import Message, Session
from backend.memory.dag.leaves import path_shortener
from backend.memory.dag.levels import notes_of
from backend.memory.extractive.notes import Note, notes_on
from backend.memory.models import Dag, Summary


def dag_of(session: Session) -> Dag:
    """Unsaved, for a session that folding has not seen."""
    unsaved = Dag(
        organization_id=session.organization_id, session_id=session.id, epoch=session.epoch
    )
    return next(iter(Dag.objects.filter(session=session)), unsaved)


def first_stale_position(session: Session, dag: Dag) -> int | None:
    """From where the leaves no longer match their messages; None if they all do."""
    if not dag.folded_count or (dag.revision, dag.epoch) == (session.revision, session.epoch):
        return None
    folded = Message.objects.filter(session=session, position__lte=dag.folded_through).aggregate(
        count=Count("*"), changed=Min("position", filter=Q(revision__gt=dag.revision))
    )
    is_intact = folded["count"] == dag.folded_count and dag.epoch == session.epoch
    return folded["changed"] if is_intact else 0


def top_level(session: Session) -> list[Summary]:
    """The summaries that nothing was built from, in order. They cover all that is folded."""
    ranges = session.summary_set.order_by("first_position", "-depth")
    ids, through = [], -1
    for summary_id, last in ranges.values_list("id", "last_position"):
        if last > through:
            ids.append(summary_id)
            through = last
    return list(ranges.filter(id__in=ids))


def unfolded_tail(session: Session, top: list[Summary]) -> QuerySet[Message]:
    """The messages after `top_level(session)`, in order."""
    after = top[-1].last_position if top else -1
    return Message.objects.filter(session=session, position__gt=after).order_by("position")


def session_notes(session: Session) -> list[Note]:
    """On every message up to now: from the leaves where they still hold, else from the messages."""
    dag = dag_of(session)
    stale_from = first_stale_position(session, dag)
    sound_before = dag.folded_through + 1 if stale_from is None else stale_from
    sound = session.summary_set.filter(depth=0, last_position__lt=sound_before)
    leaves = list(sound.defer("sealed_text").order_by("first_position"))
    notes, relative = notes_of(leaves), path_shortener(session)
    for message in in_order(unfolded_tail(session, leaves)):
        notes += notes_on(message.entry, message.public_id, relative)
    return notes
