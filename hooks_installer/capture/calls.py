"""Puts in the spool what a hook's call points to, and the event itself."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from hooks_installer.account.login import Login, NotLoggedIn, current_login
from hooks_installer.capture.notes import note_path
from hooks_installer.capture.recorder import recording
from hooks_installer.capture.spool import Spool, SpooledSession, spool_for
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.capture.visits import with_visits
from hooks_installer.clients import CLIENTS, with_companions
from hooks_installer.clients.sources import SessionKey, Source
from hooks_installer.errors import BackscrollError
from hooks_installer.inline.call import AFTER_TOOL, EDITORS, PROMPT, RESPONSE, HookCall
from hooks_installer.inline.files import FailuresLogged


@dataclass
class Spooled:
    login: Login
    sessions: list[SpooledSession] = field(default_factory=list)
    is_mid_line: bool = False


def spool_call(call: HookCall, *, only_if_known: bool = False) -> Spooled | None:
    """None if this session is not to be captured."""
    if call.client not in CLIENTS:
        raise BackscrollError(f"A hook names {call.client!r}; use one of {', '.join(CLIENTS)}.")
    root = SessionKey(call.client, call.source_id)
    found = CLIENTS[call.client].sources_of(call)
    folders = _folders(call, found)
    remote = next((source.remote for source in found if source.remote), "")
    try:
        login = current_login(next(iter(folders), os.sep), remote)
    except NotLoggedIn:
        return None
    spool = spool_for(login, create=False)  # An excluded session must leave no trace.
    known = spool.session(root).load()
    if only_if_known and known.key is None:
        return None
    surroundings = Surroundings([*known.folders, *folders], spool.redaction_patterns)
    sources = list(with_companions(found))
    surroundings = with_visits(surroundings, spool, sources)
    if surroundings.is_excluded:
        if known.key and known.folders != surroundings.folders:
            # It has seen an excluded folder, so it stays excluded when it moves on.
            with recording(spool, root, surroundings, live=True) as recorder:
                recorder.save()
        note_path(root).unlink(missing_ok=True)
        return None
    spool, spooled = spool_for(login), Spooled(login)
    for source in sources:
        with FailuresLogged(), recording(spool, source.key, surroundings, live=True) as recorder:
            recorder.read(source)
            spooled.is_mid_line |= recorder.is_mid_line
        spooled.sessions.append(spool.session(source.key))
    spooled.sessions.append(_spool_events(call, spool, surroundings))
    return spooled


def replayed(
    key: SessionKey, moment: str, transcript_path: str, folders: Iterable[str]
) -> HookCall:
    """A call that reads a session's files again, and brings no event."""
    payload = {"session_id": key.source_id, "transcript_path": transcript_path}
    call = HookCall(key.client, "", payload | {"cwd": os.sep})
    call.client, call.moment, call.folders = key.client, moment, list(folders)
    call.cwd = next(iter(call.folders), "")
    return call


def _folders(call: HookCall, found: list[Source]) -> list[str]:
    """Where the session began comes first: a hook's own folder follows every `cd`."""
    written = [source.cwd for source in found if source.cwd]
    return [*filter(os.path.isdir, written), *call.folders, *written]


def _spool_events(call: HookCall, spool: Spool, surroundings: Surroundings) -> SpooledSession:
    key = SessionKey(call.client, call.source_id)
    agent = key._replace(agent_id=call.agent_id)
    if call.records and not call.is_kept and spool.session(agent).load().tracks:
        key = agent  # The sub-agent has a file of its own, to which these records refer.
    with recording(spool, key, surroundings, live=True) as recorder:
        events = list(call.records)
        fields = {name: value for name, value in call.payload.items() if name != "hook_event_name"}
        is_new = call.is_kept and not recorder.is_repeat(
            [call.moment, fields], call.registered_for, is_unique="tool_use_id" in fields
        )
        if is_new:
            events.insert(0, (call.text("hook_event_name") or call.event, call.payload))
        is_said = (
            is_new and call.client in EDITORS and call.moment in (PROMPT, AFTER_TOOL, RESPONSE)
        )
        recorder.add_events(events, call.at, is_content=is_said)
    return spool.session(key)
