"""Each detector takes a window and yields findings, with no database, clock or network."""

from collections.abc import Iterator

from backend.insights.signals.detectors import commands, context, reading, team
from backend.insights.signals.trace import Finding, Window

DETECTORS = (
    reading.restart_churn,
    reading.reread_files,
    reading.exploration_without_landing,
    context.idle_gaps,
    context.session_bloat,
    context.context_burn,
    commands.retry_loop,
    commands.recurring_failure,
    commands.oversized_output,
    team.compression_drift,
    team.onboarding_cost,
    team.duplicated_work,
    team.model_mismatch,
)


def detect(window: Window) -> Iterator[Finding]:
    for detector in DETECTORS:
        yield from detector(window)
