"""What REST and the dashboard ask of replay."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from backend.accounts.models import Member
from backend.archive.access import note_read
from backend.archive.models import Message, Session
from backend.archive.visibility import readable_by
from backend.common.errors import NotFound
from backend.insights.replay import jobs
from backend.insights.replay.eligibility import STILL_PROCESSING, Constraint, Selection
from backend.insights.replay.jobs import Config
from backend.insights.replay.models import Cut
from backend.insights.replay.report import CANNOT_TELL_YOU, Report, Steps, examples_of, report_of
from hooks_installer.compression import MECHANISMS

EACH_THEN_ALL: tuple[Config, ...] = (*((name,) for name in MECHANISMS), MECHANISMS)
RUNNING, INSUFFICIENT = "running", "insufficient_data"
_COUNTED = {
    "min_sessions": "eligible sessions within its dates and filters",
    "finished_or_idle": "idle minutes",
    "processing_failed": "processed transcripts",
    STILL_PROCESSING: "processed transcripts",
}


def config_of(mechanisms: Iterable[str] | None) -> Config:
    chosen = set(mechanisms or MECHANISMS)
    return tuple(name for name in MECHANISMS if name in chosen)


def run(
    viewer: Member, selection: Selection, configs: Sequence[Config], *, examples: bool = False
) -> list[Report]:
    """One report for each configuration, all on the same sessions."""
    funnel, failing = selection.funnel, selection.failing
    unprocessed = funnel["excluded"].get(STILL_PROCESSING, 0)
    if failing and not unprocessed:
        refusal = _without_figures(INSUFFICIENT, selection, refusal_message(failing))
        return [
            {**refusal, "mechanisms": list(one), "failing_constraint": failing} for one in configs
        ]
    sessions = [session for family in selection.families for session in family]
    progress = jobs.measure(sessions, configs)
    if progress.waiting or unprocessed:
        steps = Steps(done=len(sessions) - progress.waiting, total=len(sessions) + unprocessed)
        message = "The replay is running. Ask again, with the same arguments, to pick it up."
        running = _without_figures(RUNNING, selection, message)
        return [{**running, "mechanisms": list(one), "progress": steps} for one in configs]
    by_config = [
        {session_id: found[index] for session_id, found in progress.measured.items()}
        for index in range(len(configs))
    ]
    reports = [
        report_of(selection.families, measured, config, funnel)
        for measured, config in zip(by_config, configs, strict=True)
    ]
    if examples:
        reports[-1]["examples"] = examples_of(by_config[-1])
    quoted = {example["session_id"] for example in reports[-1].get("examples", ())}
    _note_reads(viewer, sessions, quoted)
    return reports


def _note_reads(viewer: Member, sessions: list[Session], quoted: set[UUID]) -> None:
    """A report names commands and files. Of what was shared, only an example counts as a read."""
    ordinary = Session.objects.filter(
        readable_by(viewer, None, oversight=False), key=None, id__in=[one.id for one in sessions]
    )
    unnoted = set(ordinary.values_list("id", flat=True)) - quoted
    for session in sessions:
        if session.id not in unnoted:
            note_read(viewer, session, "replay")


def refusal_message(failing: Constraint) -> str:
    name, value, required = failing["constraint"], failing["value"], failing["required"]
    counted = _COUNTED.get(name, name.removeprefix("min_").replace("_", " "))
    return f"Too little data ({name}): a replay needs {required:,} {counted}, and has {value:,}."


def original_of(viewer: Member, marker: str) -> str:
    """The whole of a result that a hook shortened."""
    cuts = Cut.objects.filter(marker=marker, session__in=Session.objects.visible_to(viewer))
    message = Message.objects.filter(id__in=cuts.values("message_id")).first()
    if message is None:
        raise NotFound(
            "No result that you can see has that marker. Repeat the call for the full text.",
            code="marker_not_found",
        )
    note_read(viewer, message.session, "marker")
    return message.shown_to(viewer, message.session).text


def _without_figures(verdict: str, selection: Selection, message: str) -> Report:
    return Report(
        verdict=verdict,
        message=message,
        eligibility=selection.funnel,
        cannot_tell_you=CANNOT_TELL_YOU,
    )
