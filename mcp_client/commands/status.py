"""`backscroll status`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from mcp_client.output import JsonFlag, counted, print_json, print_table, say


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    cwd: Annotated[Path, typer.Option(help="The folder to report on.")] = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Show the login, whether this folder is captured, and what is waiting to upload."""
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
    return {
        "login": login and {"url": login.url, "profile": login.profile, "email": login.email},
        "project": surroundings.place.name,
        "captured": bool(login) and is_enabled() and not surroundings.is_excluded,
        "include": surroundings.settings.include,
        "exclude": surroundings.settings.exclude,
        "only_included": surroundings.settings.only_included,
        **asdict(backlog_of(login)),
    }


def _print(report: dict[str, Any]) -> None:
    if login := report["login"]:
        say(f"Login: {login['email'] or login['profile']} at {login['url']}")
    else:
        say("Login: none. Run `backscroll login`.")
    say(f"Project: {report['project']} ({'' if report['captured'] else 'not '}captured)")
    included = "Only included" if report["only_included"] else "Included"
    for name, folders in ((included, report["include"]), ("Excluded", report["exclude"])):
        if folders:
            say(f"{name}: {', '.join(folders)}")
    say(f"Last upload: {report['last_upload_at'] or 'never'}")
    if others := report["waiting_for_other_logins"]:
        say(f"Waiting for other logins: {counted(others, 'session')}")
    say(f"Waiting: {counted(len(report['waiting']), 'session')}")
    if report["waiting"]:
        rows = [
            (each["client"], each["source_id"], each["agent_id"], each["bytes"], each["problem"])
            for each in report["waiting"]
        ]
        print_table(("Client", "Session", "Sub-agent", "Bytes", "Problem"), rows)
