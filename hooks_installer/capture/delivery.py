"""When to send: retries, the backlog of other sessions, new keys, and a restored server."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from hooks_installer.account.api import Api, ApiError, Unreachable
from hooks_installer.account.login import Login
from hooks_installer.capture.parcel import DamagedParcel, Parcel
from hooks_installer.capture.recorder import recording
from hooks_installer.capture.spool import (
    Spool,
    SpooledSession,
    device_id,
    link_key,
    spool_for,
    spools_of,
)
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.capture.uploader import note_answer, send
from hooks_installer.inline.files import FailuresLogged
from hooks_installer.inline.locks import FileLock

# Rides out a restart or a blip. After that, the next hook tries.
RETRY_PAUSES_SECONDS = (0.3, 1.0, 2.0)
RETRY_PATIENCE_SECONDS = 20
# How long a session whose uploads the server refuses is left alone, except by `sync`.
SET_ASIDE_SECONDS = 3600
_REFUSALS = (400, 411, 413)
_PASSING = (408, 429, 500, 502, 503, 504)
_ACCOUNT_TROUBLE = (401, 403, 429, 503, 507)


def stops_everything(error: ApiError) -> bool:
    """Other sessions would fare no better."""
    return error.status in _ACCOUNT_TROUBLE or isinstance(error, Unreachable)


def is_set_aside(session: SpooledSession) -> bool:
    problem = session.problem
    return problem.get("status") in _REFUSALS and time.time() - problem["at"] < SET_ASIDE_SECONDS


def send_sessions(
    login: Login, sessions: Iterable[SpooledSession], timeout: float, lock_patience_seconds: float
) -> bool:
    """False if the server is not worth trying again for now. The spool keeps the cause."""
    with Api(login, timeout=timeout) as api:
        for session in sessions:
            try:
                if not is_set_aside(session):
                    send_patiently(api, session, RETRY_PATIENCE_SECONDS, lock_patience_seconds)
            except ApiError as error:
                if stops_everything(error):
                    return False
    return True


def send_patiently(
    api: Api,
    session: SpooledSession,
    patience_seconds: float,
    lock_patience_seconds: float,
    *,
    is_fresh: bool = False,
) -> None:
    """Tries again after a passing fault, and waits as long as the server asks."""
    deadline = time.monotonic() + patience_seconds
    pauses = iter(RETRY_PAUSES_SECONDS)
    was_offline = session.problem.get("status") == 0
    pause = max(0, session.spool.account.not_before - time.time())
    if pause > patience_seconds:
        raise ApiError("rate_limited", f"The server asked for a pause of {pause:.0f} s more.", 429)
    while True:
        time.sleep(pause)
        try:
            send(api, session, patience_seconds=lock_patience_seconds, is_fresh=is_fresh)
            return
        except ApiError as error:
            pause = error.retry_after or next(pauses, patience_seconds)
            is_passing = error.status in _PASSING if error.status else not was_offline
            if not is_passing or time.monotonic() + pause >= deadline:
                raise


def introduce(api: Api) -> Any:
    """Ask whose key this is, and hand it whatever that member's earlier keys left waiting."""
    me = api.get("me")
    if not isinstance(me, dict) or "member_id" not in me:
        raise Unreachable("bad_answer", f"{api.login.url} is not a Backscroll server.")
    link_key(api.login, str(me["member_id"]))
    if not spools_of(api.login):
        spool_for(api.login)
        link_key(api.login, str(me["member_id"]))
    for spool in spools_of(api.login):
        note_answer(spool, me)
    return me


def send_backlog(api: Api, *, on_request: bool = False) -> None:
    """Send what else is waiting for this login.

    A hook leaves that to any process that is already doing so, and leaves what was set aside.
    """
    lock = FileLock(spool_for(api.login).folder / "backlog.lock")
    if not lock.acquire(RETRY_PATIENCE_SECONDS if on_request else 0):
        return
    try:
        if not all(spool.account.member_id for spool in spools_of(api.login)):
            introduce(api)
        for spool in spools_of(api.login):
            if spool.account.not_before <= time.time():
                _send_waiting(api, spool, on_request)
                if spool.account.must_compare_cursors:
                    _compare_cursors(api, spool)
                    _send_waiting(api, spool, on_request)
    finally:
        lock.release()


def _compare_cursors(api: Api, spool: Spool) -> None:
    """Spool again what the server once acknowledged, or never got, and does not hold."""
    # Read first: whatever is uploaded meanwhile can only put the server ahead.
    states = [(session, session.load()) for session in spool.sessions()]
    waiting = {session: _waiting_streams(session) for session in spool.waiting()}
    names = ("client", "source_id", "agent_id", "stream", "generation")
    held = {tuple(row[name] for name in names): row["cursor"] for row in _server_streams(api)}
    for session, state in states:
        if state.key is None or session.is_stopped:
            continue
        with FailuresLogged():
            for track in state.tracks:
                stream = (track.stream, track.generation)
                cursor = held.get((*state.key, *stream), 0)
                # A waiting parcel finds any gap before it by itself.
                is_lacking = cursor < track.cursor and stream not in waiting.get(session, ())
                if is_lacking and not (around := Surroundings(state.folders)).is_excluded:
                    with recording(spool, state.key, around, live=False) as recorder:
                        recorder.refill(*stream, cursor, track.cursor)
    with spool.changing_account() as account:
        account.must_compare_cursors = False


def _send_waiting(api: Api, spool: Spool, on_request: bool) -> None:
    """The session that failed last goes last, so that one that hangs the server blocks no other."""
    for session in sorted(spool.waiting(), key=lambda session: session.problem.get("at", 0)):
        with FailuresLogged():
            try:
                if on_request:
                    send(api, session, patience_seconds=RETRY_PATIENCE_SECONDS)
                elif not is_set_aside(session):
                    send(api, session)
            except ApiError as error:
                if stops_everything(error):
                    return


def _waiting_streams(session: SpooledSession) -> set[tuple[str, str]]:
    streams = set()
    for path in session.parcels():
        with suppress(FileNotFoundError, DamagedParcel):
            parcel = Parcel.read(path)
            streams.add((parcel.stream, parcel.generation))
    return streams


def _server_streams(api: Api) -> Iterator[dict[str, Any]]:
    cursor = None
    while True:
        page = api.get("uploads/cursors", {"device": device_id(), "cursor": cursor})
        yield from page["streams"]
        if not (cursor := page.get("next_cursor")):
            return
