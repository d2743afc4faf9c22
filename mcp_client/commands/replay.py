"""`backscroll replay`: what compression would save, and what it is saving."""

import math
import sys
from typing import Annotated, Any

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, counted, print_json, print_table, say, warn

Text = Annotated[str, typer.Option(show_default=False)]


def register(app: typer.Typer) -> None:
    app.command()(replay)


def replay(
    session_id: Annotated[str, typer.Argument(help="One session; else a window of them.")] = "",
    mechanism: Annotated[
        list[str] | None,
        typer.Option(help="range_cache, shell_compaction or hash_dedupe; may be repeated."),
    ] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Each alone, then all.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only say what is eligible.")] = False,
    local: Annotated[
        bool, typer.Option("--local", help="What this machine's hook has measured lately.")
    ] = False,
    days: int = 30,
    date_from: Text = "",
    date_to: Text = "",
    source: Annotated[str, typer.Option(help="A client, such as codex.")] = "",
    model_family: Text = "",
    project: Text = "",
    category: Annotated[
        str, typer.Option(help="fix, feature, refactor, review, exploration or other.")
    ] = "",
    limit: Annotated[int | None, typer.Option(help="The newest eligible sessions.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what compression would have saved in recorded sessions."""
    if local:
        _local(as_json)
        return
    from mcp_client.toolkit import Caller
    from mcp_client.tools.replay import await_replay, replay_eligibility

    if compare and (session_id or mechanism):
        raise BackscrollError("--compare tries every mechanism on a window. Give it neither.")
    caller = Caller(report_progress=_show_progress)
    chosen: dict[str, Any] = {"session_id": session_id}
    if not session_id:
        chosen = {
            "days": days,
            "date_from": date_from,
            "date_to": date_to,
            "source": source,
            "model_family": model_family,
            "project": project,
            "limit": limit,
            "session_category": category,
        }
    if check:
        answer = replay_eligibility(caller, **chosen)
    else:
        route = "compare" if compare else "session" if session_id else "corpus"
        answer = await_replay(caller, route, chosen | {"mechanisms": mechanism}, math.inf)
    if as_json:
        print_json(answer)
    else:
        _print(answer)


def _show_progress(_done: float, _total: float | None, message: str) -> None:
    if sys.stderr.isatty():
        warn(message)


def _print(answer: dict[str, Any]) -> None:
    funnel, reports = answer["eligibility"], answer.get("configs", [answer])
    reasons = ", ".join(f"{name} {count}" for name, count in funnel["excluded"].items())
    say(
        f"{counted(funnel['considered'], 'session')} considered, {funnel['eligible']} eligible"
        + (f"; excluded: {reasons}" if reasons else "")
    )
    last = reports[-1]
    if "reduction" not in last:
        say(last.get("message", "That is enough to replay."))
        return
    say(f"{last['reduction']['text_result_tokens']:,} tool-result tokens\n")
    headings = ("Mechanisms", "Verdict", "Removed", "Live today", "Errors hidden", "Edits harmed")
    print_table(headings, map(_summary, reports))
    for part in ("mechanism", "client", "command", "file"):
        if rows := last[f"by_{part}"]:
            say()
            print_table((part.title(), "Removed"), ((row["name"], _share(row)) for row in rows))
    if spread := last.get("spread"):
        say("\nBy session: {min_pct}% to {max_pct}%, median {median_pct}%".format(**spread))
    say(f"\n{last['cannot_tell_you']}")


def _summary(report: dict[str, Any]) -> tuple[object, ...]:
    harm = report["harm"]
    return (
        "+".join(report["mechanisms"]),
        report["verdict"],
        _share(report["reduction"]),
        _share(report["live"]),
        f"{harm['error_lines_hidden']} of {harm['error_lines_checked']}",
        f"{harm['edits_with_hidden_text']} of {harm['edits_checked']}",
    )


def _share(reduction: dict[str, Any]) -> str:
    return f"{reduction['tokens_removed']:,} ({reduction['pct']}%)"


def _local(as_json: bool) -> None:
    from hooks_installer.compressing import setting, tally

    totals = {mode: tally.totals(mode) for mode in (setting.ON, setting.SHADOW)}
    if as_json:
        print_json({"mode": setting.mode(), "by_policy": bool(setting.policy()), **totals})
        return
    say(f"Compression is {setting.mode()}{', by policy' if setting.policy() else ''}.")
    print_table(
        ("Mode", "Results", "Shortened", "Characters", "Removed"),
        ((mode, *(f"{count:,}" for count in sums.values())) for mode, sums in totals.items()),
    )
