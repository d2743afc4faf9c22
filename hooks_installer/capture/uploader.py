"""Sends one session's parcels, and removes each only once the server holds it."""

import time
from pathlib import Path
from typing import Any

from hooks_installer.account.api import Api, ApiError
from hooks_installer.account.home import write_atomically, write_json
from hooks_installer.capture import wire
from hooks_installer.capture.parcel import DamagedParcel, Parcel
from hooks_installer.capture.reading import RUN_TARGET_BYTES
from hooks_installer.capture.recorder import patterns_mark, recording
from hooks_installer.capture.spool import Spool, SpooledSession, device_id
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.inline.files import POLICY_NAME, log

# A server that asks for a longer pause is asked again all the same.
RETRY_AFTER_MAX_SECONDS = 3600
# How far a batch shrinks when a proxy in front of the server finds it too large.
SHRINK_FACTOR = 4

Batch = list[tuple[Path, Parcel]]


def send(
    api: Api, session: SpooledSession, *, patience_seconds: float = 0, is_fresh: bool = False
) -> None:
    """Leaves it to another process that is already sending it, which will take new parcels too.

    `is_fresh` says that every parcel has just been made, under the rules now in force.
    """
    lock = session.lock("send")
    # Looking again after the release catches a parcel whose writer found the lock taken.
    while session.parcels():
        if not lock.acquire(patience_seconds):
            return
        try:
            _send_all(api, session, is_fresh)
        except ApiError as error:
            _note_failure(session, error)
            raise
        finally:
            lock.release()


def note_answer(spool: Spool, answer: Any) -> None:
    """Keep what the server says about itself, in answer to an upload or to `me`."""
    news = (answer.get("policy") or {}, answer.get("restored_at"))
    known = spool.account
    if news != (known.policy, known.restored_at) or known.not_before:
        with spool.changing_account() as account:
            account.must_compare_cursors |= news[1] != account.restored_at
            account.policy, account.restored_at, account.not_before = *news, 0
        write_json(spool.folder.parent.with_name(POLICY_NAME), news[0])


def _send_all(api: Api, session: SpooledSession, is_fresh: bool) -> None:
    max_bytes = RUN_TARGET_BYTES
    while batch := _next_batch(session, max_bytes):
        if session.is_stopped or not (is_fresh or _passes_todays_rules(batch)):
            session.drop_parcels()
            return
        parcels = [parcel.first_records(max_bytes) for _, parcel in batch]
        try:
            body = wire.upload_body(parcels, device_id())
            answer = api.post_bytes("uploads", body, wire.CONTENT_TYPE)
        except ApiError as error:
            if error.status == 410:
                session.stop()
                return
            if error.status != 413 or sum(len(parcel.lengths) for parcel in parcels) == 1:
                raise
            max_bytes = sum(len(parcel.data) for parcel in parcels) // SHRINK_FACTOR
            if not max_bytes:
                raise
            continue
        _settle(session, batch, answer)
        note_answer(session.spool, answer)
        write_atomically(session.spool.last_upload_file, b"")
        session.spool.outage_file.unlink(missing_ok=True)
        session.file("problem").unlink(missing_ok=True)


def _next_batch(session: SpooledSession, max_bytes: int) -> Batch:
    batch: Batch = []
    size = 0
    for path in session.parcels()[: wire.SEGMENTS_MAX]:
        try:
            parcel = Parcel.read(path)
        except FileNotFoundError:  # The session was forgotten meanwhile.
            continue
        except DamagedParcel as error:
            _discard_damaged(session, path, error)
            continue
        size += len(parcel.data)
        if batch and size > max_bytes:
            break
        batch.append((path, parcel))
        if size >= max_bytes:
            break
    return batch


def _passes_todays_rules(batch: Batch) -> bool:
    """A folder excluded, or a pattern added, since the capture still counts."""
    surroundings = Surroundings(batch[-1][1].folders)
    if surroundings.is_excluded:
        return False
    for _, parcel in batch:
        if parcel.patterns_mark != patterns_mark(surroundings):
            parcel.data, count = surroundings.redactor.records(parcel.data)
            parcel.redactions += count
    return True


def _discard_damaged(session: SpooledSession, path: Path, error: DamagedParcel) -> None:
    log(f"{error}. What it held will be read again from its source.")
    session.spool.compare_cursors_soon()
    path.replace(path.with_suffix(".damaged"))


def _settle(session: SpooledSession, batch: Batch, answer: Any) -> None:
    """The server owns the cursor: trim what it already has, and find again what it lacks."""
    try:
        cursors = [wire.cursor_in(answer, parcel) for _, parcel in batch]
    except (LookupError, TypeError, ValueError) as error:
        raise ApiError("bad_answer", "The answer to an upload named no cursors.") from error
    unsettled: set[tuple[str, str]] = set()
    has_moved = False
    for (path, parcel), cursor in zip(batch, cursors, strict=True):
        stream = (parcel.stream, parcel.generation)
        if parcel.end <= cursor:
            path.unlink(missing_ok=True)
            has_moved = True
            continue
        if parcel.start < cursor:
            parcel.after(cursor).write(path)
            has_moved = True
        elif parcel.start > cursor and stream not in unsettled:
            surroundings = Surroundings(parcel.folders)
            with recording(session.spool, parcel.key, surroundings, live=parcel.live) as recorder:
                recorder.refill(*stream, cursor, parcel.start)
            has_moved = True
        unsettled.add(stream)
    if not has_moved:
        raise ApiError("bad_answer", "The server answered an upload but stored none of it.")


def _note_failure(session: SpooledSession, error: ApiError) -> None:
    now, spool = time.time(), session.spool
    problem = {"code": error.code, "message": error.message, "status": error.status, "at": now}
    write_json(session.file("problem"), problem)
    if not spool.outage_file.exists():
        write_atomically(spool.outage_file, b"")
    with spool.changing_account() as account:
        account.refused |= error.status in (401, 403)
        if error.retry_after:
            account.not_before = now + min(error.retry_after, RETRY_AFTER_MAX_SECONDS)
