"""Imports the sessions that a scan found."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Self

from hooks_installer.account.api import Api, ApiError
from hooks_installer.account.login import Login, NotLoggedIn, current_login
from hooks_installer.capture.delivery import (
    introduce,
    send_backlog,
    send_patiently,
    stops_everything,
)
from hooks_installer.capture.recorder import recording
from hooks_installer.capture.scan import Found
from hooks_installer.capture.spool import spool_for
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.capture.visits import with_visits
from hooks_installer.errors import BackscrollError

# Enough to keep reading and redacting while the server stores; more only takes memory.
PARALLEL_UPLOADS = 4
# An import is worth waiting out a rate limit for.
PATIENCE_SECONDS = 120


class Outcome(StrEnum):
    IMPORTED = "imported"
    UNCHANGED = "unchanged"
    EXCLUDED = "excluded"
    ERASED = "erased"
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    found: Found
    outcome: Outcome
    cause: str = ""


@dataclass(frozen=True)
class Candidate:
    found: Found
    project: str
    login: Login


def triage(sessions: list[Found]) -> tuple[list[Candidate], list[Result]]:
    """The sessions that may be sent, each with its login, and why the others may not."""
    surroundings = cache(Surroundings)
    candidates, refused = [], []
    # Folders that still exist go first: they tell of their worktrees that do not.
    for found in sorted(sessions, key=lambda found: not any(map(os.path.isdir, found.folders))):
        try:
            around = surroundings(found.folders)
            login = current_login(next(iter(found.folders), os.sep), found.remote)
        except NotLoggedIn:
            refused.append(Result(found, Outcome.EXCLUDED, "no login applies to its folder"))
        except BackscrollError as error:
            refused.append(Result(found, Outcome.FAILED, str(error)))
        else:
            if around.is_excluded:
                refused.append(Result(found, Outcome.EXCLUDED, "its folder is excluded"))
            else:
                candidates.append(Candidate(found, around.place.name, login))
    return sorted(candidates, key=lambda candidate: -candidate.found.modified_at), refused


class Importer:
    """Holds a connection for each login, checked before anything is read."""

    def __init__(self, logins: Iterable[Login]) -> None:
        self._apis = {login: Api(login) for login in dict.fromkeys(logins)}
        self._surroundings = cache(Surroundings)
        self._outages: dict[Login, ApiError] = {}

    def __enter__(self) -> Self:
        for login, api in self._apis.items():
            try:
                introduce(api)
            except ApiError as error:
                self._outages[login] = error
        if not self.working_apis:
            self.__exit__()
            raise next(iter(self._outages.values()))
        return self

    def __exit__(self, *_: object) -> None:
        for api in self._apis.values():
            api.close()

    @property
    def working_apis(self) -> list[Api]:
        return [api for login, api in self._apis.items() if login not in self._outages]

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Result]:
        pool = ThreadPoolExecutor(PARALLEL_UPLOADS)
        try:
            for future in as_completed([pool.submit(self._import, each) for each in candidates]):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)
        for api in self.working_apis:
            send_backlog(api, on_request=True)

    def _import(self, candidate: Candidate) -> Result:
        found, login = candidate.found, candidate.login
        try:
            if login in self._outages:
                return Result(found, Outcome.FAILED, str(self._outages[login]))
            return Result(found, self._spool_and_send(found, login))
        except (BackscrollError, OSError) as error:
            if isinstance(error, ApiError) and self._is_outage(login, error):
                self._outages[login] = error
            return Result(found, Outcome.FAILED, str(error))

    def _spool_and_send(self, found: Found, login: Login) -> Outcome:
        spool = spool_for(login)
        root = spool.session(found.key)
        folders = (*root.load().folders, *found.folders)
        surroundings = self._surroundings(folders, spool.redaction_patterns)
        surroundings = with_visits(surroundings, spool, found.sources)
        if surroundings.is_excluded:
            return Outcome.EXCLUDED
        is_fresh = not spool.waiting(found.key)
        for source in found.sources:
            with recording(spool, source.key, surroundings, live=False) as recorder:
                recorder.read(source)
        keys = sorted({source.key for source in found.sources})
        waiting = [session for session in map(spool.session, keys) if session.parcels()]
        for session in waiting:
            send_patiently(
                self._apis[login], session, PATIENCE_SECONDS, PATIENCE_SECONDS, is_fresh=is_fresh
            )
        if all(spool.session(key).is_stopped for key in keys):
            return Outcome.ERASED
        return Outcome.IMPORTED if waiting else Outcome.UNCHANGED

    def _is_outage(self, login: Login, error: ApiError) -> bool:
        """No answer can mean a server that is down, or one that a single session upsets."""
        if error.status:
            return stops_everything(error)
        try:
            self._apis[login].get("me")
        except ApiError:
            return True
        return False
