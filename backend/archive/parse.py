"""The first stage: runs the parser over the segments that it has not seen."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import BigIntegerField, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Greatest, Least

from backend.archive import blobs, codec, work
from backend.archive.encryption import encrypt
from backend.archive.models import ParserState, Segment, Session
from backend.archive.models.sessions import SOURCE_ID_MAX_CHARS
from backend.archive.parsed_rows import RowWriter, plausible_time
from backend.archive.projects import identify, project_for
from backend.archive.sessions import TITLE_MAX_CHARS, file_under
from backend.archive.sharing_defaults import apply_default
from backend.common import jsonio
from backend.common.text import one_line
from backend.transcripts import normalized, parsing
from backend.transcripts.model import Facts, Records

STEP_SEGMENTS = 500


def parse_step(job: work.Job) -> None:
    session = job.session
    state = next(iter(ParserState.objects.filter(session=session)), None)
    if state is None:
        state = ParserState(organization_id=session.organization_id, session=session)
    elif job.from_start:
        state.sealed_state, state.last_segment_id, state.next_position = b"", 0, 0
        state.run += 1
        state.is_rebuilding = True
    segments, more = _next_segments(session, state)
    if not (segments or job.from_start or state.is_rebuilding):
        return
    parser = normalized if session.client.startswith(normalized.CLIENT_PREFIX) else parsing
    parsed = parser.parse(
        session.client,
        codec.unseal(state.sealed_state) or None,
        _batches(segments),
        source_id=session.source_id,
        agent_id=session.agent_id,
    )
    session.revision += 1
    had_begun, was_fork = _has_begun(session), bool(session.forked_from)
    # The assistant will ask for its summaries as soon as it has compacted.
    is_compacting = parsed.facts.compactions_announced > session.facts.compactions_announced
    _apply_facts(session, parsed.facts)
    writer = RowWriter(session, state, parsed)
    with job.commit():
        writer.write()
        if state.is_rebuilding and not more:
            writer.drop_older_runs()
            state.is_rebuilding = False
        state.sealed_state = codec.seal(parsed.state, session.key_id)
        state.last_segment_id = segments[-1].id if segments else state.last_segment_id
        state.save()
        session.save(update_fields=_PARSED_FIELDS)
        _place(session, parsed.facts)
        if not was_fork and _is_fork_of_encrypted(session):  # It repeats its parent's history.
            encrypt(session)
        if _has_begun(session) and not had_begun:
            apply_default(session, parsed.facts, live=job.work.live)
        work.owe(session, *work.followers(), live=job.work.live, at_once=is_compacting)
        writer.settle_copies()
    if more:
        job.again()


PARSE = work.register(
    work.Stage("parse", "pipeline", parse_step, lambda: str(parsing.VERSION), follows_parsing=False)
)


def _next_segments(session: Session, state: ParserState) -> tuple[list[Segment], bool]:
    waiting = Segment.objects.filter(session=session, id__gt=state.last_segment_id)
    segments = list(waiting.select_related("blob", "stream").order_by("id")[:STEP_SEGMENTS])
    size = 0
    for index, segment in enumerate(segments):
        if size >= work.STEP_BYTES:
            return segments[:index], True
        size += segment.size
    return segments, len(segments) == STEP_SEGMENTS


def _batches(segments: list[Segment]) -> Iterator[Records]:
    wanted = [segment for segment in segments if segment.stream.name != "labels" and segment.size]
    for segment, content in blobs.read_segments(wanted):
        stream = segment.stream
        items = [content] if stream.framing == "whole" else content.split(b"\n")
        if not items[-1]:
            items.pop()
        yield Records(stream.name, stream.id, segment.first_number, items)


_PARSED_FIELDS = [
    *("revision", "sealed_facts", "sealed_title", "model", "branch", "client_version"),
    *("started_at", "last_activity_at", "ended", "forked_from", "bad_record_count"),
    *("unknown_record_count", "entry_count", "message_count", "tool_call_count"),
]


def _apply_facts(session: Session, facts: Facts) -> None:
    labels = session.labels
    session.sealed_facts = codec.seal(jsonio.dumps(facts), session.key_id)
    session.sealed_title = codec.seal_text(one_line(facts.title, TITLE_MAX_CHARS), session.key_id)
    session.model = one_line(facts.model, 200)
    session.branch = one_line(facts.branch or str(labels.get("branch") or ""), 300)
    session.client_version = one_line(facts.client_version, 100)
    session.forked_from = one_line(facts.forked_from, SOURCE_ID_MAX_CHARS)
    session.ended = facts.ended
    session.bad_record_count = facts.bad_records
    session.unknown_record_count = sum(facts.unknown_records.values())
    modified = _labelled_time(labels.get("modified_at"))
    last = plausible_time(facts.last_at) or modified or session.uploaded_at
    session.started_at = plausible_time(facts.started_at) or min(last, session.started_at)
    session.last_activity_at = max(last, session.started_at)


def _labelled_time(value: object) -> datetime | None:
    try:
        if isinstance(value, int | float):
            return plausible_time(datetime.fromtimestamp(value, UTC))
        return plausible_time(datetime.fromisoformat(str(value)))
    except (ValueError, OverflowError, OSError):
        return None


def _has_begun(session: Session) -> bool:
    return bool(session.project_id and session.message_count and not session.is_subagent)


def _is_fork_of_encrypted(session: Session) -> bool:
    if not session.forked_from or session.is_subagent:
        return False
    parents = Session.objects.filter(owner=session.owner_id, source_id=session.forked_from)
    return parents.exclude(key=None).exists()


def _place(session: Session, facts: Facts) -> None:
    if session.is_subagent:
        Session.objects.filter(id=session.root_id, revision__gt=0).update(
            last_activity_at=Greatest("last_activity_at", session.last_activity_at)
        )
        # Until its own transcript comes, which may be never, a root looks like its sub-agent.
        Session.objects.filter(id=session.root_id, revision=0).update(
            sealed_title=session.sealed_title,
            started_at=Least("started_at", session.started_at),
            last_activity_at=session.last_activity_at,
        )
    elif session.project_id is None and (identity := identify(session.labels, facts)):
        file_under(session, project_for(session.organization_id, identity))


# More than this is left to the workers, to spare the web process's memory.
INLINE_MAX_BYTES = 2 * 2**20


def unparsed(sessions: QuerySet[Session]) -> QuerySet[Segment]:
    # Not a join, which would drop the sessions that have never been parsed.
    reached = ParserState.objects.filter(session=OuterRef("session")).values("last_segment_id")
    return Segment.objects.filter(
        session__in=work.owed().filter(session__in=sessions, stage=PARSE.name).values("session"),
        id__gt=Coalesce(Subquery(reached), 0, output_field=BigIntegerField()),
    )


def catch_up(sessions: QuerySet[Session]) -> None:
    """Parses what has just been uploaded, for a reader who needs the turn in progress."""

    def is_small() -> bool:
        return (unparsed(sessions).aggregate(bytes=Sum("size"))["bytes"] or 0) <= INLINE_MAX_BYTES

    work.run_here(PARSE, sessions, is_small)
