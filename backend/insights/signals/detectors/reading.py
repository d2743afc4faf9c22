"""Reading that did not need doing, or that led nowhere."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise

from backend.insights.signals.detectors.grouping import grouped, once_a_session
from backend.insights.signals.trace import Evidence, Finding, Trace, Window

FILES_NAMED = 3
# They are written to be read in every session.
_INSTRUCTIONS = {"agents.md", "claude.md", "gemini.md", "skill.md", "copilot-instructions.md"}


def _is_project_file(path: str) -> bool:
    is_outside = posixpath.isabs(path) or path[1:2] == ":" or path.startswith(("..", "~"))
    return not is_outside and posixpath.basename(path).lower() not in _INSTRUCTIONS


def restart_churn(window: Window) -> Iterator[Finding]:
    limits = window.thresholds
    soon = (limits["restart_min_seconds"], limits["restart_max_minutes"] * 60)
    fresh = (trace for trace in window.traces if trace.project_id and not trace.is_fork)
    for key, traces in grouped(fresh, lambda t: (t.owner_id, t.project_id)).items():
        evidence, earlier, tokens = [], [], 0
        for before, after in pairwise(traces):
            known = {read.name for read in before.digest.reads.values()}
            reads = [read for read in after.digest.reads.values() if _is_project_file(read.name)]
            again = [read for read in reads if read.name in known]
            gap = (after.started_at - before.last_at).total_seconds()
            # A new task, in the same corner of the code, shares only a little.
            if soon[0] <= gap <= soon[1] and again and 2 * len(again) >= len(reads):
                paths = ", ".join(list(dict.fromkeys(read.name for read in again))[:FILES_NAMED])
                detail = f"Began {gap / 60:.0f} min after the last, and read {paths} again"
                evidence.append(Evidence(after.id, detail, again[0].message_id))
                earlier.append(before.id)
                tokens += sum(read.tokens for read in again)
        if len(evidence) >= limits["restart_count"]:
            yield Finding(
                "restart_churn",
                "member",
                key,
                f"You restarted {len(evidence)} times, and read the same files again.",
                "Resume the session, or ask for a handoff and start the next one from it.",
                evidence,
                member_id=key[0],
                tokens=tokens,
                formula=f"{tokens:,} tokens read again after restarts",
                baseline=earlier,
            )


def reread_files(window: Window) -> Iterator[Finding]:
    for project_id, traces in grouped(window.traces, lambda trace: trace.project_id).items():
        reads = [
            (trace, read)
            for trace in traces
            for edited in [trace.edited]  # To edit a file, an assistant must read it.
            for digest in trace.family
            for read in digest.reads.values()
            if window.holds(read) and _is_project_file(read.name) and read.name not in edited
        ]
        texts = grouped(reads, lambda seen: (seen[1].name, seen[1].detail)).values()
        repeated = [
            seen
            for seen in map(once_a_session, texts)
            if len(seen) >= window.thresholds["reread_sessions"]
        ]
        if not repeated or project_id is None:
            continue
        repeated.sort(key=lambda seen: -(len(seen) - 1) * seen[0][1].tokens)
        paths = list(dict.fromkeys(seen[0][1].name for seen in repeated))
        others = f", as were {len(paths) - 1} other files" if len(paths) > 2 else ""
        tokens = sum(read.tokens for seen in repeated for _, read in seen[1:])
        yield Finding(
            "reread_files",
            "project",
            (project_id,),
            f"{paths[0]} was read, unchanged, in {len(repeated[0])} sessions{others}.",
            f"Say what sessions need from {', '.join(paths[:FILES_NAMED])} in a few lines of "
            "AGENTS.md or CLAUDE.md.",
            [
                Evidence(trace.id, f"Read {read.name}", read.message_id)
                for seen in repeated
                for trace, read in seen
            ],
            tokens=tokens,
            formula=f"{tokens:,} tokens in reads after the first, at most",
        )


def exploration_without_landing(window: Window) -> Iterator[Finding]:
    def calls(trace: Trace) -> int:
        return trace.digest.explorations  # Leaving it to a sub-agent is the remedy.

    def edits(trace: Trace) -> int:
        return sum(digest.edits for digest in trace.family)

    limits = window.thresholds
    lost = [
        trace
        for trace in window.traces
        if trace.is_over
        and trace.wanted_a_change
        and calls(trace) >= limits["exploration_calls"]
        and calls(trace) >= limits["exploration_calls_an_edit"] * edits(trace)
    ]
    for key, traces in grouped(lost, lambda t: (t.owner_id, t.project_id)).items():
        yield Finding(
            "exploration_without_landing",
            "member",
            key,
            f"Requests for a change led to {sum(map(calls, traces))} exploring calls, and "
            f"{sum(map(edits, traces))} that edited.",
            "Name the files or the failing test in the request, or have a sub-agent explore first.",
            [
                Evidence(
                    t.id,
                    f"Exploring calls: {calls(t)}; edits: {edits(t)}",
                    t.digest.first_message_id,
                )
                for t in traces
            ],
            member_id=key[0],
        )
