"""`backscroll sync`: import history."""

import sys
import time
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, counted, print_json, print_table, say, warn

if TYPE_CHECKING:
    from hooks_installer.account.api import Api
    from hooks_installer.capture.history import Candidate, Importer, Result

POLL_FIRST_SECONDS = 0.05
POLL_MAX_SECONDS = 0.5
# With nothing done for this long, the server has no worker.
STALL_MAX_SECONDS = 900
# `--json` lists them all.
SKIPPED_MAX_LINES = 100


class Wait(StrEnum):
    SEARCHABLE = "searchable"
    ALL = "all"


def register(app: typer.Typer) -> None:
    app.command()(sync)


def sync(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files and folders. By default, the assistants' own.", metavar="PATH"),
    ] = None,
    wait: Annotated[
        Wait | None, typer.Option(help="Return only when the server has got this far.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    choose: Annotated[bool, typer.Option("--choose", help="Ask again which projects.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List, and send nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Import past sessions, newest first. What was sent before is not sent again."""
    from hooks_installer.account.login import current_login, known_logins
    from hooks_installer.capture.backlog import backlog_of
    from hooks_installer.capture.history import Importer, Outcome, triage
    from hooks_installer.capture.scan import scan

    logins = known_logins() or [current_login()]
    found = scan(paths or ())
    candidates, results = triage(found.sessions)
    may_ask = not (yes or dry_run or as_json)
    candidates = _chosen(candidates, may_ask=may_ask, again=choose, are_named=bool(paths))
    report: dict[str, list[dict[str, str | int]]] = {
        "projects": _projects(candidates),
        "skipped": [{"path": str(path), "cause": cause} for path, cause in found.skipped.items()],
    }
    if not dry_run:
        with Importer([candidate.login for candidate in candidates] or logins) as importer:
            results += _run_with_progress(importer, candidates)
            for api in importer.working_apis:
                if any(waiting.problem for waiting in backlog_of(api.login).waiting):
                    warn("Some sessions are still waiting; `backscroll status` says why.")
                if wait:
                    _wait_for(api, wait is Wait.ALL)
    counts = Counter(result.outcome for result in results)
    failures = [result for result in results if result.outcome is Outcome.FAILED]
    report["failures"] = [
        {"path": str(failure.found.sources[-1].path), "cause": failure.cause}
        for failure in failures
    ]
    totals = {outcome.value: counts[outcome] for outcome in Outcome}
    if as_json:
        print_json({"sessions": len(found.sessions), **totals, **report})
    else:
        _print_report(report, totals, dry_run=dry_run)
    if failures or (paths and not found.sessions):
        raise typer.Exit(1)


def _projects(candidates: "list[Candidate]") -> list[dict[str, str | int]]:
    sessions: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for candidate in candidates:
        sessions[candidate.project] += 1
        sizes[candidate.project] += candidate.found.size
    return [{"name": name, "sessions": sessions[name], "bytes": sizes[name]} for name in sessions]


def _print_projects(projects: list[dict[str, str | int]]) -> None:
    rows = [
        (number, project["name"], project["sessions"], f"{int(project['bytes']) / 1e6:.1f}")
        for number, project in enumerate(projects, 1)
    ]
    print_table(("#", "Project", "Sessions", "MB"), rows)


def _chosen(
    candidates: "list[Candidate]", *, may_ask: bool, again: bool, are_named: bool
) -> "list[Candidate]":
    """At a terminal, the first import asks which projects; later ones remember the answer.

    Files that were named are imported whatever was declined before, and change no later import.
    """
    from hooks_installer.account.settings import changing_settings, load_settings

    settings = load_settings()
    declined = [] if are_named else settings.history_declined
    projects = _projects(candidates)
    is_due = again or (not settings.history_chosen and _is_terminal())
    if may_ask and is_due and len(projects) > int(are_named):
        _print_projects(projects)
        numbers = typer.prompt(
            "Import which? (all, none, or numbers such as 1,3-5)",
            default="all",
            value_proc=lambda text: _numbers(text, len(projects)),
        )
        declined = [str(p["name"]) for number, p in enumerate(projects, 1) if number not in numbers]
        if not are_named:
            with changing_settings() as settings:
                settings.history_chosen, settings.history_declined = True, declined
        if declined:
            say(
                "New sessions there are still captured, unless you run `backscroll exclude FOLDER`."
            )
    elif left_out := len({candidate.project for candidate in candidates}.intersection(declined)):
        warn(f"Leaving out {counted(left_out, 'project')} that you declined; --choose asks again.")
    return [candidate for candidate in candidates if candidate.project not in declined]


def _is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _numbers(text: str, count: int) -> set[int]:
    answer = text.strip().lower()
    if answer in ("all", "a", "y", "yes"):
        return set(range(1, count + 1))
    chosen: set[int] = set()
    for part in [] if answer in ("none", "n", "no") else answer.replace(",", " ").split():
        first, _, last = part.partition("-")
        last = last or first
        if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last) <= count):
            raise typer.BadParameter(f"{part!r} is not a number or a range from 1 to {count}.")
        chosen.update(range(int(first), int(last) + 1))
    return chosen


def _run_with_progress(importer: "Importer", candidates: "list[Candidate]") -> "list[Result]":
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress, SpinnerColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns(), DownloadColumn())
    results = []
    with Progress(*columns, console=Console(stderr=True), disable=not candidates) as progress:
        task = progress.add_task("Importing", total=sum(c.found.size + 1 for c in candidates))
        for result in importer.run(candidates):
            progress.advance(task, result.found.size + 1)
            results.append(result)
    return results


def _wait_for(api: "Api", everything: bool) -> None:
    pause, owed, changed_at = POLL_FIRST_SECONDS, None, time.monotonic()
    while not (progress := api.get("progress"))["done" if everything else "searchable"]:
        if progress["owed"] != owed:
            owed, changed_at = progress["owed"], time.monotonic()
        if not owed or time.monotonic() - changed_at > STALL_MAX_SECONDS:
            stages = ", ".join(owed or progress.get("failing", ()))
            raise BackscrollError(
                f"Everything was uploaded, but the server is not getting on with: {stages}. "
                "Its log says why."
            )
        time.sleep(pause)
        pause = min(pause * 1.5, POLL_MAX_SECONDS)


def _print_report(
    report: dict[str, list[dict[str, str | int]]], totals: dict[str, int], *, dry_run: bool
) -> None:
    for entry in report["skipped"][:SKIPPED_MAX_LINES]:
        say(f"Skipped {entry['path']}: {entry['cause']}.")
    if (more := len(report["skipped"]) - SKIPPED_MAX_LINES) > 0:
        say(f"Skipped {counted(more, 'more file')}; --json lists them.")
    causes = Counter(entry["cause"] for entry in report["failures"])
    for cause, entry in {entry["cause"]: entry for entry in report["failures"]}.items():
        others = f" and {causes[cause] - 1} more" if causes[cause] > 1 else ""
        warn(f"Failed {entry['path']}{others}: {cause}")
    if dry_run:
        _print_projects(report["projects"])
        say("This was a dry run: nothing was sent.")
    elif any(totals.values()):
        say("Sessions: " + ", ".join(f"{n:,} {name}" for name, n in totals.items() if n) + ".")
    else:
        say("No sessions were found.")
