"""What the rest of the client asks of capture."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hooks_installer.account.login import Login, NotLoggedIn, current_login
from hooks_installer.capture.catch_up import catch_up
from hooks_installer.capture.notes import note_path, read_note
from hooks_installer.capture.project import place_of
from hooks_installer.capture.recorder import recording
from hooks_installer.capture.spool import SpooledSession, spool_for, spools_of
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.capture.visits import with_visits
from hooks_installer.clients import with_companions
from hooks_installer.clients.sources import SessionKey, Source
from hooks_installer.inline.files import FailuresLogged

if TYPE_CHECKING:
    from hooks_installer.redaction import Redactor

FLUSH_TIMEOUT_SECONDS = 60


def login_for_capture(cwd: str | Path) -> Login | None:
    """The login that may be sent what happens in a folder; None if nobody may."""
    if Surroundings([str(cwd)]).is_excluded:
        return None
    try:
        return current_login(cwd)
    except NotLoggedIn:
        return None


def labels_to_send(cwd: str | Path) -> dict[str, str]:
    """None of an excluded folder's. With no labels, a question covers every project."""
    surroundings = Surroundings([str(Path(cwd).absolute())])
    return {} if surroundings.is_excluded else surroundings.place.labels


def redactor_for(cwd: str | Path) -> "Redactor":
    """Knows this person's patterns, and the secrets in this project's .env files."""
    return Surroundings([str(cwd)]).redactor


def cached_policy(login: Login) -> dict[str, Any]:
    """The organization's wishes for laptops, as of the server's last answer."""
    return next((spool.account.policy for spool in spools_of(login)), {})


def flush_session(login: Login, client: str, source_id: str) -> bool:
    """Send now all that this machine holds of a session. False if some of it is still waiting."""
    from hooks_installer.capture.delivery import send_sessions

    root = SessionKey(client, source_id)
    with FailuresLogged():
        if note := read_note(note_path(root)):
            catch_up(note)
    spools = spools_of(login)
    for session in spools[0].sessions(root) if spools else ():
        with FailuresLogged():
            _read_again(session)
    sessions = [session for spool in spools for session in spool.waiting(root)]
    if sessions:
        send_sessions(login, sessions, FLUSH_TIMEOUT_SECONDS, FLUSH_TIMEOUT_SECONDS)
    return not any(session.parcels() for session in sessions)


def forget_session(login: Login, client: str, source_id: str) -> None:
    """Drop what is waiting of a session and its sub-agents, and capture no more of them."""
    key = SessionKey(client, source_id)
    for spool in spools_of(login) or [spool_for(login)]:
        agents = [*spool.sessions(key), *spool.waiting(key)]
        for session in dict.fromkeys([spool.session(key), *agents]):
            session.stop()


def forget_waiting(login: Login, cwd: str | Path) -> None:
    """Forget each session of a folder's project that has something left to send."""
    project = place_of(str(cwd)).name
    for state in (session.load() for spool in spools_of(login) for session in spool.waiting()):
        if state.key and state.folders and place_of(state.folders[0]).name == project:
            forget_session(login, state.key.client, state.key.source_id)


def _read_again(session: SpooledSession) -> None:
    state = session.load()
    surroundings = Surroundings(state.folders, session.spool.redaction_patterns)
    if state.key is None or surroundings.is_excluded:
        return
    known = [
        Source(state.key, Path(track.path), track.stream, track.framing)
        for track in state.tracks
        if track.path
    ]
    sources = list(with_companions(known))
    if (surroundings := with_visits(surroundings, session.spool, sources)).is_excluded:
        return
    for source in sources:
        with recording(session.spool, source.key, surroundings, live=True) as recorder:
            recorder.read(source)
