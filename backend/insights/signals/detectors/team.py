"""What shows only across people: policy, newcomers, duplicated work and the choice of model."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from statistics import median

from backend.insights.signals.detectors.grouping import grouped
from backend.insights.signals.trace import Evidence, Finding, Trace, Window
from backend.search import tokens as words

SESSIONS_COMPARED = 30
# A file that this many sessions change, as a lock file, says nothing about any two of them.
BUSY_FILE_SESSIONS = 20


def compression_drift(window: Window) -> Iterator[Finding]:
    since = window.compression_required_since
    plain = [
        trace
        for trace in window.traces
        if since
        and trace.started_at >= since
        and trace.could_compress
        and trace.digest.tool_calls
        and not trace.was_compressed
    ]
    for owner_id, traces in grouped(plain, lambda trace: trace.owner_id).items():
        if len(traces) >= window.thresholds["drift_sessions"]:
            removed = sum(int(flood.detail) for t in traces for flood in t.digest.floods)
            yield Finding(
                "compression_drift",
                "member",
                (owner_id,),
                f"Your organization asks for compression, and {len(traces)} of your sessions ran "
                "without it.",
                "Run `backscroll install --compress`, and restart the assistant.",
                [Evidence(trace.id, "Ran without compression") for trace in traces],
                member_id=owner_id,
                tokens=removed or None,
                formula=f"{removed:,} tokens that replay removes from their long results, at least",
            )


def onboarding_cost(window: Window) -> Iterator[Finding]:
    limits, count = window.thresholds, int(window.thresholds["onboarding_sessions"])
    costed = (t for t in window.history if t.project_id and t.tokens and t.started_at <= window.end)
    for project_id, traces in grouped(costed, lambda trace: trace.project_id).items():
        for owner_id, own in grouped(traces, lambda trace: trace.owner_id).items():
            first = own[:count]
            others = [trace for trace in traces if trace.owner_id != owner_id]
            if not first[0].is_first_in_project or len(first) < count:
                continue
            if first[-1].last_at < window.start or len(others) < limits["baseline_sessions"]:
                continue
            others = [others[0], *others[1:][-SESSIONS_COMPARED:]]
            cost, usual = median(t.tokens for t in first), median(t.tokens for t in others)
            came_later = others[0].started_at < first[0].started_at
            if came_later and cost >= limits["onboarding_ratio"] * usual:
                yield Finding(
                    "onboarding_cost",
                    "project",
                    (project_id, owner_id),
                    f"A newcomer's first {count} sessions took {cost / usual:.1f} times the tokens "
                    "of others' here.",
                    "Put what they had to find out in AGENTS.md, or share it as project memories.",
                    [Evidence(trace.id, f"{trace.tokens:,} tokens") for trace in first],
                    baseline=[trace.id for trace in others],
                )


def _similarity(one: Trace, other: Trace) -> float:
    """Of their meanings, or of their requests' words if that is higher."""
    a, b = (set(words.lexemes(" ".join(trace.digest.requests))) for trace in (one, other))
    by_words = len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0
    return max(by_words, sum(x * y for x, y in zip(one.meaning, other.meaning, strict=False)))


def duplicated_work(window: Window) -> Iterator[Finding]:
    edits = [(t, path) for t in window.traces if t.teams and t.project_id for path in t.edited]
    pairs = {
        (one.id, other.id): (one, other)
        for editors in grouped(edits, lambda edit: (edit[0].project_id, edit[1])).values()
        if len(editors) <= BUSY_FILE_SESSIONS
        for (one, _), (other, _) in combinations(editors, 2)
        if one.teams.isdisjoint(other.teams)
    }
    for key, (one, other) in pairs.items():
        shared = sorted(one.edited & other.edited)
        if 2 * len(shared) < min(len(one.edited), len(other.edited)):
            continue
        if _similarity(one, other) >= window.thresholds["duplicate_similarity"]:
            yield Finding(
                "duplicated_work",
                "organization",
                key,
                f"Two teams did closely similar work on {', '.join(shared[:3])}.",
                "Compare the two changes before either is merged.",
                [
                    Evidence(t.id, f"Changed {shared[0]}", t.digest.first_message_id)
                    for t in (one, other)
                ],
            )


def _effort(traces: Sequence[Trace]) -> tuple[float, float, float]:
    """Tokens and turns in the median session, and the share of calls that failed."""
    calls = sum(trace.digest.tool_calls for trace in traces)
    failing = sum(trace.digest.failed_calls for trace in traces) / max(calls, 1)
    # Two failures in a hundred calls are not twice as bad as one.
    return (
        median(t.tokens for t in traces),
        median(t.digest.turns for t in traces),
        max(failing, 0.05),
    )


def model_mismatch(window: Window) -> Iterator[Finding]:
    limits = window.thresholds
    priced = [
        t for t in window.traces if t.dollars_a_million and t.tokens and t.category != "other"
    ]
    for (project_id, category), traces in grouped(
        priced, lambda t: (t.project_id, t.category)
    ).items():
        records = [
            record[-SESSIONS_COMPARED:]
            for record in grouped(traces, lambda trace: trace.model).values()
            if len(record) >= limits["baseline_sessions"]
        ]
        for dear, cheap in permutations(records, 2):
            price = (cheap[0].dollars_a_million or 0) / (dear[0].dollars_a_million or 1)
            efforts = zip(_effort(cheap), _effort(dear), strict=True)
            as_well = all(ours <= limits["mismatch_tolerance"] * theirs for ours, theirs in efforts)
            if as_well and price <= limits["mismatch_price_ratio"]:
                yield Finding(
                    "model_mismatch",
                    "project",
                    (project_id, category, dear[0].model, cheap[0].model),
                    f"For {category} work, {cheap[0].model} needed about as many tokens, turns and "
                    f"retries as {dear[0].model}, at {price:.0%} of the price.",
                    f"Try {cheap[0].model} first for {category} work here.",
                    [Evidence(t.id, f"{t.model}: {t.tokens:,} tokens") for t in (*dear, *cheap)],
                )
