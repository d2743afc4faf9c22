"""The stage that folds new messages, and makes again the summaries whose messages changed."""

from itertools import islice

from django.conf import settings

from backend.archive import work
from backend.archive.messages import in_order
from backend.archive.models import Message, ParserState, Session
from backend.common.database import snapshot
from backend.memory.dag import levels, occasions
from backend.memory.dag.leaves import make_leaf, runs
from backend.memory.dag.reading import dag_of, first_stale_position
from backend.memory.models import Dag, Summary
from backend.memory.summarizers.options import options_for
from backend.memory.summarizers.rewriting import REWRITE

# Raise this when the same messages would give other summaries.
VERSION = 1
NEW_LEAVES_A_STEP = 60
_PROGRESS = (
    *("folded_through", "folded_count", "revision", "epoch"),
    *("compactions_seen", "was_crowded"),
)


def fold_step(job: work.Job) -> None:
    session = job.session
    dag = dag_of(session)
    until_idle = occasions.seconds_until_idle(session) if job.work.live and not session.ended else 0
    crowded = bool(until_idle) and occasions.is_crowded(session, dag)
    # While the context stays crowded only full leaves are made, not one for each turn.
    everything = (
        not until_idle or (crowded and not dag.was_crowded) or occasions.has_compacted(session, dag)
    )
    stale_from = 0 if job.from_start and dag.folded_count else first_stale_position(session, dag)
    if until_idle:
        job.again(until_idle)
    if not (everything or crowded or stale_from is not None):
        with job.commit():
            _record(session, dag, crowded=False)
        return

    options = options_for(session.organization_id)
    may_grow = (everything or crowded) and options.provider != "disabled"
    with snapshot():
        if ParserState.objects.filter(session=session, is_rebuilding=True).exists():
            return  # Positions are in flux. Parsing owes this stage again when it ends.
        through = occasions.last_foldable(session) if may_grow else -1
        sound, fresh, is_more = _plan(session, dag, stale_from, through, everything)
    with job.commit():
        if fresh or stale_from is not None:
            _replace(session, dag, sound, fresh)
            if fresh and options.runs_unasked(session):
                work.owe(session, REWRITE, live=job.work.live)
        _record(session, dag, crowded=crowded, is_finished=not is_more)
    if is_more:
        job.again()


def _plan(
    session: Session, dag: Dag, stale_from: int | None, through: int, everything: bool
) -> tuple[list[str], list[Summary], bool]:
    """The ids of the leaves that stay, the leaves that follow them, and whether more are due."""
    if stale_from is None and through <= dag.folded_through:
        return [], [], False
    leaves = Summary.objects.filter(session=session, depth=0).order_by("first_position")
    former = list(leaves.defer("sealed_text", "sealed_basis"))
    sound = [leaf for leaf in former if stale_from is None or leaf.last_position < stale_from]
    stale = former[len(sound) :]
    messages = Message.objects.filter(session=session)
    owed_through = -1
    if stale:
        moved = messages.filter(id=stale[-1].last_message_id).values_list("position", flat=True)
        owed_through = next(iter(moved), stale[-1].last_position)
    after = sound[-1].last_position if sound else -1
    unfolded = messages.filter(position__gt=after, position__lte=max(through, owed_through))
    wanted = (
        run
        for run in runs(in_order(unfolded), {leaf.last_message_id for leaf in stale})
        if run.is_closed or everything or run.messages[0].position <= owed_through
    )
    most = 2 * len(stale) + NEW_LEAVES_A_STEP
    fresh = [make_leaf(session, run) for run in islice(wanted, most)]
    return [leaf.id for leaf in sound], fresh, len(fresh) == most


def _replace(session: Session, dag: Dag, sound: list[str], fresh: list[Summary]) -> None:
    """Reads the old rows under the session's lock, so that no model's answer slips between."""
    former = {summary.id: summary for summary in session.summary_set.all()}
    summaries = levels.build([former[leaf_id] for leaf_id in sound], fresh, former)
    written = [summary for summary in summaries if summary is not former.get(summary.id)]
    kept = {summary.id for summary in summaries} - {summary.id for summary in written}
    if outdated := former.keys() - kept:
        Summary.objects.filter(id__in=outdated).delete()
    Summary.objects.bulk_create(written, batch_size=200)
    leaves = [summary for summary in summaries if not summary.depth]
    dag.folded_through = leaves[-1].last_position if leaves else -1
    dag.folded_count = sum(leaf.message_count for leaf in leaves)


def _record(session: Session, dag: Dag, *, crowded: bool, is_finished: bool = True) -> None:
    dag.revision, dag.epoch = session.revision, session.epoch
    if is_finished:
        dag.compactions_seen, dag.was_crowded = session.facts.compactions_announced, crowded
    Dag.objects.bulk_create(
        [dag], update_conflicts=True, unique_fields=["session"], update_fields=_PROGRESS
    )


def _version() -> str:
    return f"{VERSION}{' disabled' if settings.LCM_SUMMARY_PROVIDER == 'disabled' else ''}"


FOLD = work.register(work.Stage("fold", "slow", fold_step, _version, live_delay_seconds=30))
