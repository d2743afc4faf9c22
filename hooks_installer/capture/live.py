"""What a hook's child does: spool the session, send it, then see to what earlier hooks left."""

from contextlib import suppress
from time import sleep

from hooks_installer.account.home import home
from hooks_installer.account.login import Login, known_logins
from hooks_installer.capture.calls import Spooled, replayed, spool_call
from hooks_installer.capture.catch_up import catch_up_on_others, remove_leftovers
from hooks_installer.capture.spool import spools_of
from hooks_installer.clients.sources import SessionKey
from hooks_installer.errors import BackscrollError
from hooks_installer.inline.call import AFTER_TOOL, AGENT_END, END, START, TURN_END, HookCall

# Clients write a turn's last records just after its last hook. Each pause ends in another look.
LATE_WRITE_PAUSES_SECONDS = (0.3, 0.5, 1.2)
UPLOAD_TIMEOUT_SECONDS = 30
# In the foreground the assistant is waiting, and gives a hook a minute.
FOREGROUND_TIMEOUT_SECONDS = 15


class LiveCapture:
    """The HTTP client is imported only when there is something to send."""

    def __init__(self, call: HookCall, *, detached: bool) -> None:
        self._call = call
        self._key = SessionKey(call.client, call.source_id)
        self._detached = detached
        self._timeout = UPLOAD_TIMEOUT_SECONDS if detached else FOREGROUND_TIMEOUT_SECONDS
        self._spooled: Spooled | None = None
        self._given_up_on: Login | None = None

    def spool_session(self) -> None:
        self._spooled = spool_call(self._call)

    def deliver(self) -> None:
        call = self._call
        self._send_session()
        if call.moment != AFTER_TOOL:
            catch_up_on_others(self._key)
        if call.moment == START:
            remove_leftovers()
        if call.moment in (TURN_END, AGENT_END, END):
            self._take_late_writes()
        self._send_backlogs()

    def _take_late_writes(self) -> None:
        call = self._call
        again = replayed(self._key, call.moment, call.transcript_path, call.folders)
        for pause in LATE_WRITE_PAUSES_SECONDS:
            if self._spooled is None or not (self._detached or self._spooled.is_mid_line):
                return
            sleep(pause)
            if not home().is_dir():
                return  # Removed meanwhile: do not make it again.
            self._spooled = spool_call(again)
            self._send_session()

    def _send_session(self) -> None:
        if self._spooled is None or self._given_up_on:
            return
        login = self._spooled.login
        if waiting := [each for each in dict.fromkeys(self._spooled.sessions) if each.parcels()]:
            from hooks_installer.capture.delivery import send_sessions

            lock_patience = 0 if self._detached else self._timeout
            if not send_sessions(login, waiting, self._timeout, lock_patience):
                self._given_up_on = login

    def _send_backlogs(self) -> None:
        logins = [*known_logins(), *([self._spooled.login] if self._spooled else [])]
        for login in {login.fingerprint: login for login in logins}.values():
            if login != self._given_up_on and any(s.needs_server for s in spools_of(login)):
                from hooks_installer.account.api import Api
                from hooks_installer.capture.delivery import send_backlog

                # The spool has kept the cause for `doctor`.
                with suppress(BackscrollError), Api(login, timeout=self._timeout) as api:
                    send_backlog(api)
