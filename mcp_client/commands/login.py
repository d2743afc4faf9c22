"""`backscroll login`, `logout` and `profiles`."""

import os
import socket
import sys
from dataclasses import replace
from pathlib import Path
from time import monotonic, sleep
from typing import Annotated

import typer

from hooks_installer.account.login import (
    DEFAULT_PROFILE,
    Login,
    checked_key,
    remove_login,
    save_login,
    saved_logins,
    server_url,
)
from hooks_installer.errors import BackscrollError
from mcp_client.output import JsonFlag, print_json, print_table, say, warn

LOGIN_TIMEOUT_SECONDS = 20

Profile = Annotated[str, typer.Option(help="The name of this login, if you have several.")]


def register(app: typer.Typer) -> None:
    app.command()(login)
    app.command()(logout)
    app.command()(profiles)


def login(
    url: Annotated[str | None, typer.Option(help="The server's address.")] = None,
    key: Annotated[
        str | None,
        typer.Option(help="An API key, or - to read one from standard input. Else, a browser."),
    ] = None,
    profile: Profile = DEFAULT_PROFILE,
    folders: Annotated[
        list[Path] | None, typer.Option("--folder", help="Use it under this folder. Repeatable.")
    ] = None,
    remotes: Annotated[
        list[str] | None,
        typer.Option("--remote", help="Use it for these remotes, such as github.com/acme."),
    ] = None,
) -> None:
    """Connect this machine to a server. The key is stored for your eyes only."""
    from hooks_installer.account.api import Api
    from hooks_installer.capture.delivery import introduce, send_backlog

    earlier = next((saved for saved in saved_logins() if saved.profile == profile), Login("", ""))
    address = server_url(url or os.environ.get("BACKSCROLL_URL") or earlier.url or _ask_address())
    key = key or os.environ.get("BACKSCROLL_API_KEY") or _key_from_browser(address)
    new = Login(
        address,
        checked_key(_pasted_key() if key == "-" else key),
        profile,
        folders=tuple(str(each.expanduser().resolve()) for each in folders or ())
        or earlier.folders,
        remotes=tuple(remotes or earlier.remotes),
    )
    with Api(new, timeout=LOGIN_TIMEOUT_SECONDS) as api:
        me = introduce(api)
        save_login(replace(new, email=me["email"], organization=me["organization"]))
        say(f"Logged in to {address} as {me['email']} ({me['organization']}).")
        if profile != DEFAULT_PROFILE and not (new.folders or new.remotes):
            warn("With no --folder or --remote, this profile applies only if there is no default.")
        send_backlog(api, on_request=True)
    if not earlier.url:
        say("Next: `backscroll install` captures new sessions, and `backscroll sync` past ones.")


def logout(profile: Profile = DEFAULT_PROFILE) -> None:
    """Remove a login. What is waiting to upload stays until its owner logs in again."""
    from hooks_installer.capture.spool import spools_of

    for saved in saved_logins():
        for spool in spools_of(saved) if saved.profile == profile else ():
            spool.outage_file.unlink(missing_ok=True)
    remove_login(profile)
    say("Logged out. The key works until you revoke it in the dashboard.")


def profiles(as_json: JsonFlag = False) -> None:
    """List this machine's logins, and where each applies."""
    fields = ("profile", "url", "email", "organization", "folders", "remotes")
    logins = saved_logins()
    if as_json:
        print_json(
            {"profiles": [{name: getattr(each, name) for name in fields} for each in logins]}
        )
        return
    rows = [
        (each.profile, each.url, each.email, ", ".join(each.folders + each.remotes) or "elsewhere")
        for each in logins
    ]
    print_table(("Profile", "Server", "Account", "Applies"), rows)


def _ask_address() -> str:
    if not sys.stdin.isatty():
        raise BackscrollError("Name the server with --url.")
    return str(typer.prompt("Server address"))


def _pasted_key() -> str:
    return str(typer.prompt("API key", hide_input=True)) if sys.stdin.isatty() else sys.stdin.read()


def _key_from_browser(address: str) -> str:
    import webbrowser

    from hooks_installer.account.api import Api, ApiError

    with Api(Login(address, ""), timeout=LOGIN_TIMEOUT_SECONDS) as api:
        request = api.post("login-requests", {"device_name": socket.gethostname()})
        link = request["verification_url"]
        say(f"Open {link}\nand confirm the code {request['user_code']}.")
        say("To paste a key instead, run `backscroll login --key -`.")
        sys.stdout.flush()
        if sys.stdout.isatty() and link.startswith(("http://", "https://")) and _has_desktop():
            webbrowser.open(link)
        deadline = monotonic() + request["expires_in"]
        while monotonic() < deadline:
            pause = request["interval"]
            try:
                answer = api.post("login-requests/claim", {"device_code": request["device_code"]})
            except ApiError as error:
                if error.status == 410:
                    break
                if error.status not in (0, 429, 502, 503):
                    raise
                answer, pause = None, max(pause, error.retry_after)
            if answer and answer.get("api_key"):
                return str(answer["api_key"])
            sleep(pause)
    raise BackscrollError("The request was declined, or has expired. Run `backscroll login` again.")


def _has_desktop() -> bool:
    """Without one, Python would start a text browser over our instructions."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
