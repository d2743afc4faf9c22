"""Adds sessions' measurements up into one honest result."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import quantiles
from typing import NotRequired, TypedDict
from uuid import UUID

from backend.archive.models import Session
from backend.archive.projects import relative_path, root_of
from backend.insights.replay.eligibility import Constraint, Funnel
from backend.insights.replay.simulation import Measurement, Tally
from backend.insights.replay.tokens import ENCODING
from hooks_installer.compression import LIVE_CLIENTS

HELPS_FROM_PCT, MARGINAL_FROM_PCT = 15, 5
ROWS_LISTED = 8
CANNOT_TELL_YOU = (
    f"This counts tool-result tokens only ({ENCODING}), not total input or billing. Replay keeps "
    "every recorded action as it was: retries or extra turns in a live run could make the real "
    "effect smaller, or negative."
)


class Reduction(TypedDict):
    tokens_removed: int
    text_result_tokens: int
    pct: float


class Row(Reduction):
    name: str


class Live(Reduction):
    clients: list[str]


class HarmReport(TypedDict):
    error_lines_hidden: int
    error_lines_checked: int
    edits_with_hidden_text: int
    edits_checked: int


class Spread(TypedDict):
    min_pct: float
    p25_pct: float
    median_pct: float
    p75_pct: float
    max_pct: float


class Steps(TypedDict):
    done: int
    total: int


class ExampleReport(TypedDict):
    mechanism: str
    command: str
    session_id: UUID
    tokens_before: int
    tokens_after: int
    before: str
    after: str


class Report(TypedDict):
    """Without enough data, or before the workers have finished, it holds no figure."""

    verdict: str  # helps, marginal, no_effect, insufficient_data or running.
    eligibility: Funnel
    cannot_tell_you: str
    message: NotRequired[str]
    failing_constraint: NotRequired[Constraint]
    progress: NotRequired[Steps]
    mechanisms: NotRequired[list[str]]
    reduction: NotRequired[Reduction]
    live: NotRequired[Live]
    harm: NotRequired[HarmReport]
    spread: NotRequired[Spread]
    by_mechanism: NotRequired[list[Row]]
    by_client: NotRequired[list[Row]]
    by_command: NotRequired[list[Row]]
    by_file: NotRequired[list[Row]]
    examples: NotRequired[list[ExampleReport]]


def verdict_of(removed: int, tokens: int) -> str:
    share = 100 * removed / max(tokens, 1)
    if share >= HELPS_FROM_PCT:
        return "helps"
    return "marginal" if share >= MARGINAL_FROM_PCT else "no_effect"


def report_of(
    families: Sequence[Sequence[Session]],
    measured: Mapping[UUID, Measurement],
    mechanisms: Sequence[str],
    funnel: Funnel,
) -> Report:
    total, live_removed = Tally(), 0
    credits: Counter[str] = Counter()
    clients: dict[str, Tally] = defaultdict(Tally)
    commands: dict[str, Tally] = defaultdict(Tally)
    files: dict[str, Tally] = defaultdict(Tally)
    shares = []
    for family in families:
        together, root = Tally(), root_of(family[0])
        for session in family:
            measurement = measured[session.id]
            for tally in (total, together, clients[session.client]):
                tally.add(measurement.total)
            live_removed += measurement.live_removed
            credits.update(measurement.by_mechanism)
            for command, tally in measurement.by_command.items():
                commands[command].add(tally)
            for path, tally in measurement.by_file.items():
                files[relative_path(path, root)].add(tally)
        shares.append(_reduction(together.removed, together.tokens)["pct"])
    report = Report(
        verdict=verdict_of(total.removed, total.tokens),
        mechanisms=list(mechanisms),
        eligibility=funnel,
        reduction=_reduction(total.removed, total.tokens),
        live=Live(
            **_reduction(live_removed, total.tokens),
            clients=[client for client in LIVE_CLIENTS if client in clients],
        ),
        harm=_harm(list(measured.values())),
        by_mechanism=[
            Row(name=name, **_reduction(credits[name], total.tokens)) for name in mechanisms
        ],
        by_client=_rows(clients),
        by_command=_rows({name: tally for name, tally in commands.items() if tally.removed}),
        by_file=_rows({name: tally for name, tally in files.items() if tally.removed}),
        cannot_tell_you=CANNOT_TELL_YOU,
    )
    if len(shares) > 1:
        low, median, high = (round(cut, 1) for cut in quantiles(shares, method="inclusive"))
        report["spread"] = Spread(
            min_pct=min(shares), p25_pct=low, median_pct=median, p75_pct=high, max_pct=max(shares)
        )
    return report


def examples_of(measured: Mapping[UUID, Measurement]) -> list[ExampleReport]:
    found = [
        (example, mechanism, session_id)
        for session_id, measurement in measured.items()
        for mechanism, example in measurement.examples.items()
    ]
    largest = {
        mechanism: ExampleReport(
            mechanism=mechanism,
            command=example.command,
            session_id=session_id,
            tokens_before=example.tokens,
            tokens_after=example.tokens - example.removed,
            before=example.before,
            after=example.after,
        )
        for example, mechanism, session_id in sorted(found, key=lambda item: item[0].removed)
    }
    return list(largest.values())


def _reduction(removed: int, tokens: int) -> Reduction:
    pct = round(100 * removed / max(tokens, 1), 1)
    return Reduction(tokens_removed=removed, text_result_tokens=tokens, pct=pct)


def _rows(tallies: Mapping[str, Tally]) -> list[Row]:
    largest = sorted(tallies.items(), key=lambda item: (-item[1].removed, item[0]))[:ROWS_LISTED]
    return [Row(name=name, **_reduction(tally.removed, tally.tokens)) for name, tally in largest]


def _harm(measurements: list[Measurement]) -> HarmReport:
    harms = [measurement.harm for measurement in measurements]
    return HarmReport(
        error_lines_hidden=sum(harm.error_lines_hidden for harm in harms),
        error_lines_checked=sum(harm.error_lines for harm in harms),
        edits_with_hidden_text=sum(harm.edits_with_hidden_text for harm in harms),
        edits_checked=sum(harm.edits for harm in harms),
    )
