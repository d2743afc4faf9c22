"""`backscroll status`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mcp_client.output import JsonFlag, counted, print_json, print_table, say

if TYPE_CHECKING:
    from hooks_installer.account.api import Api
    from hooks_installer.account.login import Login

STATISTICS_TIMEOUT_SECONDS = 10


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    cwd: Annotated[Path, typer.Option(help="The folder to report on.")] = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Show the login, what is remembered of this folder, and what is waiting to upload."""
    report = _report(cwd.expanduser().absolute())
    if as_json:
        print_json(report)
    else:
        _print(report)


def _report(cwd: Path) -> dict[str, Any]:
    from hooks_installer.account.login import NotLoggedIn, current_login
    from hooks_installer.capture.backlog import backlog_of
    from hooks_installer.capture.surroundings import Surroundings
    from hooks_installer.hook import is_enabled

    try:
        login = current_login(cwd)
    except NotLoggedIn:
        login = None
    surroundings = Surroundings([str(cwd)])
    statistics = embeddings = None
    if login and not surroundings.is_excluded:  # Asking would send its path and remote.
        labels = surroundings.place.labels
        statistics = _ask(login, lambda api: api.post("recall/stats", {"labels": labels}))
        if "error" not in statistics:
            embeddings = _ask(login, lambda api: api.get("search/embeddings"))
    return {
        "login": login and {"url": login.url, "profile": login.profile, "email": login.email},
        "project": surroundings.place.name,
        "captured": bool(login) and is_enabled() and not surroundings.is_excluded,
        "include": surroundings.settings.include,
        "exclude": surroundings.settings.exclude,
        "only_included": surroundings.settings.only_included,
        **asdict(backlog_of(login)),
        "statistics": statistics,
        "embeddings": embeddings,
    }


def _ask(login: "Login", question: "Callable[[Api], Any]") -> dict[str, Any]:
    """The rest of the status is needed most when the server is down."""
    from hooks_installer.account.api import Api, ApiError

    try:
        with Api(login, timeout=STATISTICS_TIMEOUT_SECONDS) as api:
            return dict(question(api))
    except ApiError as error:
        return {"error": str(error)}


def _in_words(stats: dict[str, Any]) -> str:
    if "error" in stats:
        return f"Memory: unknown. {stats['error']}"
    counts = ", ".join(counted(stats[f"{noun}s"], noun) for noun in ("session", "message"))
    return (
        f"Memory of {stats['project_name'] or 'all projects'}: {counts}, "
        f"{counted(stats['memories'], 'lesson')}, "
        f"{counted(stats['redactions'], 'redaction')}\n"
        f"Summaries: {stats['summaries']:,}, to depth {stats['depth']}; "
        f"about {stats['tokens_after']:,} tokens stand for {stats['tokens_before']:,}"
    )


def _embedded(progress: dict[str, Any]) -> str:
    if problem := progress.get("error") or progress["problem"]:
        return str(problem)
    return f"{progress['embedded']:,} of {counted(progress['sessions'], 'session')} ready"


def _print(report: dict[str, Any]) -> None:
    from hooks_installer.capture.backlog import local_time

    if login := report["login"]:
        say(f"Login: {login['email'] or login['profile']} at {login['url']}")
    else:
        say("Login: none. Run `backscroll login`.")
    say(f"Project: {report['project']} ({'' if report['captured'] else 'not '}captured)")
    included = "Only included" if report["only_included"] else "Included"
    for name, folders in ((included, report["include"]), ("Excluded", report["exclude"])):
        if folders:
            say(f"{name}: {', '.join(folders)}")
    if report["statistics"]:
        say(_in_words(report["statistics"]))
    if report["embeddings"]:
        say(f"Search by meaning: {_embedded(report['embeddings'])}")
    last = report["last_upload_at"]
    say(f"Last upload: {local_time(last) if last else 'never'}")
    if others := report["waiting_for_other_logins"]:
        say(f"Waiting for other logins: {counted(others, 'session')}")
    say(f"Waiting: {counted(len(report['waiting']), 'session')}")
    if report["waiting"]:
        rows = [
            (each["client"], each["source_id"], each["agent_id"], each["bytes"], each["problem"])
            for each in report["waiting"]
        ]
        print_table(("Client", "Session", "Sub-agent", "Bytes", "Problem"), rows)
