"""Contexts that cost more than they needed to."""

from collections.abc import Callable, Iterator
from statistics import median

from backend.insights.signals.detectors.grouping import grouped
from backend.insights.signals.trace import Evidence, Finding, Trace, Window

BASELINE_MAX_SESSIONS = 30
# A ratio over fewer calls says nothing.
BURN_MIN_CALLS = 5


def idle_gaps(window: Window) -> Iterator[Finding]:
    for owner_id, traces in grouped(window.traces, lambda trace: trace.owner_id).items():
        gaps = [
            (trace, gap)
            for trace in traces
            for gap in trace.digest.rebuilds
            if window.holds(gap) and int(gap.detail) >= window.thresholds["idle_minutes"]
        ]
        if tokens := sum(gap.tokens for _, gap in gaps):
            times = "once" if len(gaps) == 1 else f"{len(gaps)} times"
            yield Finding(
                "idle_gaps",
                "member",
                (owner_id,),
                f"A break outlasted the prompt cache {times}, and it had to be rebuilt.",
                "Before a long break, compact the session, or come back to a handoff of it.",
                [
                    Evidence(
                        trace.id,
                        f"After {gap.detail} min, {gap.tokens:,} tokens were sent uncached",
                        gap.message_id,
                    )
                    for trace, gap in gaps
                ],
                member_id=owner_id,
                tokens=tokens,
                formula=f"{tokens:,} tokens that were no longer in the cache",
            )


def _outliers(
    window: Window, measure: Callable[[Trace], float], ratio: str
) -> Iterator[tuple[list[Trace], float, list[Trace]]]:
    """For each person: their large sessions far above their usual, that usual, and its sessions."""
    limits, recent = window.thresholds, {trace.id for trace in window.traces}
    measured = (t for t in window.history if t.started_at <= window.end and measure(t))
    for traces in grouped(measured, lambda trace: trace.owner_id).values():
        baseline = traces[-BASELINE_MAX_SESSIONS:]
        if len(baseline) <= limits["baseline_sessions"]:
            continue
        usual = median(map(measure, baseline))
        high = [
            trace
            for trace in traces
            if trace.id in recent
            and measure(trace) >= limits[ratio] * usual
            and trace.digest.peak_context >= limits["large_context_tokens"]
        ]
        yield high, usual, baseline


def session_bloat(window: Window) -> Iterator[Finding]:
    for long, usual, baseline in _outliers(window, lambda t: t.digest.replies, "bloat_ratio"):
        if traces := [trace for trace in long if not trace.digest.context_shrank]:
            worst = max(trace.digest.replies for trace in traces)
            yield Finding(
                "session_bloat",
                "member",
                (traces[0].owner_id,),
                f"A session ran to {worst} replies, against your usual {usual:.0f}, while its "
                "context only grew.",
                "When a task is done, clear or compact before the next; lcm_grep can still find "
                "what was said.",
                [
                    Evidence(
                        t.id,
                        f"{t.digest.replies} replies, to {t.digest.peak_context:,} tokens",
                    )
                    for t in traces
                ],
                member_id=traces[0].owner_id,
                baseline=[trace.id for trace in baseline],
            )


def context_burn(window: Window) -> Iterator[Finding]:
    def burn(trace: Trace) -> float:
        calls = trace.digest.tool_calls
        return trace.digest.cache_read_tokens / calls if calls >= BURN_MIN_CALLS else 0

    for traces, usual, baseline in _outliers(window, burn, "burn_ratio"):
        if traces:
            calls = sum(trace.digest.tool_calls for trace in traces)
            cached = sum(trace.digest.cache_read_tokens for trace in traces)
            yield Finding(
                "context_burn",
                "member",
                (traces[0].owner_id,),
                f"Tool calls reread {cached // calls:,} cached tokens each, against your usual "
                f"{usual:,.0f}.",
                "Compact before a long run of small steps, or give that run to a sub-agent.",
                [Evidence(t.id, f"{burn(t):,.0f} cached tokens a tool call") for t in traces],
                member_id=traces[0].owner_id,
                tokens=round(cached - usual * calls),
                formula=f"({cached:,} cached tokens, which cost less than others, − {calls:,} "
                f"calls × {usual:,.0f})",
                baseline=[trace.id for trace in baseline],
            )
