"""The login, the server and its summarizer."""

import shutil
from collections.abc import Iterator

from hooks_installer import summarizing
from hooks_installer.account.api import Api, ApiError, NotAuthenticated
from hooks_installer.account.login import Login
from hooks_installer.capture.wire import PROTOCOL
from hooks_installer.doctor.check import Check

TIMEOUT_SECONDS = 10
_SCOPES = {"capture": "hooks cannot upload", "read": "searches are refused"}


def check_server(login: Login) -> Iterator[Check]:
    with Api(login, timeout=TIMEOUT_SECONDS) as api:
        try:
            me, progress = api.get("me"), api.get("progress")
        except NotAuthenticated as error:
            yield Check("login", "fail", str(error))
            yield Check("server", "ok", f"{login.url} answers.")
            return
        except ApiError as error:
            yield Check("login", "warn", "The key cannot be checked until the server answers.")
            yield Check("server", "fail", str(error))
            return
        yield _login(login, me["email"], me["organization"], me["scopes"])
        yield _server(login, me["server_version"], me["protocol"], progress["failing"])
        if "read" in me["scopes"]:
            yield _summarizer(api)


def _login(login: Login, email: str, organization: str, scopes: list[str]) -> Check:
    who = f"{email} in {organization}, by the {login.profile} profile."
    if effects := [effect for scope, effect in _SCOPES.items() if scope not in scopes]:
        advice = f"With this key {' and '.join(effects)}. Run `backscroll login` for a full one."
        return Check("login", "warn", f"{who} {advice}")
    return Check("login", "ok", who)


def _server(login: Login, version: str, protocol: int, failing: dict[str, int]) -> Check:
    if protocol != PROTOCOL:
        older = "client" if protocol > PROTOCOL else "server"
        message = f"It speaks protocol {protocol}, and this client {PROTOCOL}. Update the {older}."
        return Check("server", "fail", message)
    if failing:
        message = f"It is failing to {', '.join(failing)} some of your sessions. See its log."
        return Check("server", "warn", message)
    return Check("server", "ok", f"{login.url} runs version {version}.")


def _summarizer(api: Api) -> Check:
    try:
        summarizer = api.get("summarizer")
    except ApiError as error:
        return Check("summarizer", "warn", str(error))
    provider, trouble = summarizer["provider"], ""
    program = provider.removesuffix("-process")
    if missing := summarizer["missing_setting"]:
        trouble = f"the server lacks {missing}. Ask whoever runs it to set that"
    elif program != provider and not shutil.which(program):
        trouble = f"`{program}` is not on PATH. Install it"
    elif program != provider and not summarizing.is_enabled():
        trouble = "you have not opted in. Run `backscroll summarizer --enable`"
    if trouble:
        return Check("summarizer", "warn", f"It is {provider}, but {trouble}.")
    return Check("summarizer", "ok", f"It is {provider}.")
