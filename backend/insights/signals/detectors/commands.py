"""Commands that keep failing, or keep saying too much."""

import re
from collections.abc import Iterator

from backend.insights.signals.detectors.grouping import grouped, once_a_session
from backend.insights.signals.trace import Evidence, Finding, Window
from backend.search.failures import stable

# "1 failed" or "script exited with code 1" is in every session, and names no error.
_SAYS_NOTHING = {"code", "error", "errors", "exit", "exited", "fail", "failed", "script", "with"}
ERROR_MIN_WORDS = 2
_QUOTED_SOURCE = re.compile(r"\d+ +\|")
# If replay removes less than this share, the output was wanted: a diff, say.
FLOOD_MIN_SHARE = 0.25


def retry_loop(window: Window) -> Iterator[Finding]:
    loops = [
        (trace, loop)
        for trace in window.traces
        for digest in trace.family
        for loop in digest.loops.values()
        if len(loop) >= window.thresholds["retry_count"] and window.holds(loop[-1])
    ]
    by_command = grouped(
        loops, lambda pair: (pair[0].owner_id, pair[0].project_id, pair[1][0].name)
    )
    for key, found in by_command.items():
        longest = max((loop for _, loop in found), key=len)
        tokens = sum(run.tokens for _, loop in found for run in loop[1:])
        yield Finding(
            "retry_loop",
            "member",
            key,
            f"`{key[2]}` failed the same way {len(longest)} times, with no edit between.",
            "Add to AGENTS.md or CLAUDE.md: after the same failure twice, stop and find its cause.",
            [
                Evidence(
                    trace.id,
                    f"{len(loop)} times: {loop[0].detail or 'no output'}",
                    loop[-1].message_id,
                )
                for trace, loop in found
            ],
            member_id=key[0],
            tokens=tokens,
            formula=f"{tokens:,} tokens of output from the repeats",
        )


def _names_an_error(line: str) -> bool:
    words = set(stable(line).lower().split()) - _SAYS_NOTHING
    return len(words) >= ERROR_MIN_WORDS and not _QUOTED_SOURCE.match(line)


def recurring_failure(window: Window) -> Iterator[Finding]:
    failures = [
        (trace, signature, failure)
        for trace in window.traces
        for digest in trace.family
        for signature, failure in digest.failures.items()
        if window.holds(failure.first) and _names_an_error(failure.first.detail)
    ]
    for signature, found in grouped(failures, lambda item: item[1]).items():
        seen = once_a_session((trace, failure.first) for trace, _, failure in found)
        if len(seen) < window.thresholds["recurring_sessions"]:
            continue
        fixes = [
            Evidence(
                trace.id, f"The known fix: `{failure.first.name}` passed here", failure.fixed_in
            )
            for trace, _, failure in found
            if failure.fixed_in
        ]
        tokens = sum(failure.tokens for _, failure in seen[1:])
        yield Finding(
            "recurring_failure",
            "project" if len({trace.project_id for trace, _ in seen}) == 1 else "organization",
            (signature,),
            f"{len(seen)} sessions met the same error: {seen[-1][1].detail}",
            "Ask find_fix what mended it, and put that step in the set-up script or AGENTS.md."
            if fixes
            else "No session has got past it. Mend its cause once, and keep that with lcm_store.",
            [
                *fixes[-1:],
                *(Evidence(t.id, f"`{run.name}` failed", run.message_id) for t, run in seen),
            ],
            tokens=tokens,
            formula=f"{tokens:,} tokens of output after the first time, at least",
        )


def oversized_output(window: Window) -> Iterator[Finding]:
    floods = [
        (trace, flood)
        for trace in window.traces
        for digest in trace.family
        for flood in digest.floods
        if window.holds(flood)
        and not trace.was_compressed
        and flood.tokens >= window.thresholds["oversized_tokens"]
        and int(flood.detail) >= FLOOD_MIN_SHARE * flood.tokens
    ]
    for key, found in grouped(floods, lambda seen: (seen[0].project_id, seen[1].name)).items():
        if len(found) >= window.thresholds["oversized_count"]:
            tokens = sum(flood.tokens for _, flood in found)
            removed = sum(int(flood.detail) for _, flood in found)
            yield Finding(
                "oversized_output",
                "project",
                key,
                f"`{key[1]}` put {tokens:,} tokens into the context, in {len(found)} runs.",
                f"Name a quieter form of `{key[1]}` in AGENTS.md, or run "
                "`backscroll install --compress`.",
                [
                    Evidence(trace.id, f"{flood.tokens:,} tokens of output", flood.message_id)
                    for trace, flood in found
                ],
                tokens=removed,
                formula=f"{removed:,} tokens that replaying shell_compaction removes",
            )
