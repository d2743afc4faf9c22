"""Fetching is authorising: finds one session or message that a viewer may see."""

import re
from uuid import UUID

from django.db.models import Q

from backend.accounts import audit
from backend.accounts.models import Member
from backend.archive.models import Message, Session
from backend.archive.models.messages import PUBLIC_ID_PREFIX
from backend.common.errors import Conflict, Forbidden, NotFound
from backend.common.text import storable

PREFIX_MIN_CHARS = 4


def _id_starts_with(prefix: str) -> Q:
    digits = prefix.replace("-", "").lower()
    if not re.fullmatch("[0-9a-f]{1,32}", digits):
        return Q(pk__in=[])
    return Q(id__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))


def access_session(viewer: Member, reference: str | UUID) -> Session:
    """Takes our id, the client's own, or a unique prefix of either."""
    reference = storable(str(reference)).strip()
    visible = Session.objects.visible_to(viewer).select_related("project", "owner__user")
    whole_id = _id_starts_with(reference) if len(reference) >= 32 else Q(pk__in=[])
    tries = [whole_id | Q(source_id=reference, agent_id=""), Q(agent_id=reference)]
    if len(reference) >= PREFIX_MIN_CHARS:
        tries.append(_id_starts_with(reference) | Q(source_id__startswith=reference, agent_id=""))
    for condition in tries if reference else ():
        found = list(visible.filter(condition)[:20])
        # Two members may have uploaded the same transcript.
        if len({session.source_id for session in found}) == 1:
            found = [session for session in found if session.owner_id == viewer.id] or found
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(str(session.id) for session in found[:5])
            raise Conflict(f"Several sessions match; give one of: {ids}.", code="ambiguous_id")
    raise NotFound(
        "No session that you can see has that id. Search for it first.", code="session_not_found"
    )


def access_message(viewer: Member, public_id: str) -> Message:
    """Takes its id, or `SESSION#POSITION` as highlights give it."""
    if pointer := re.fullmatch(r"(.+)#([0-9]{1,9})", public_id.strip()):
        which = Q(session=access_session(viewer, pointer[1]), position=pointer[2])
    else:
        digits = public_id.strip().removeprefix(PUBLIC_ID_PREFIX)
        which = _id_starts_with(digits if len(digits) >= 16 else "")
    visible = Message.objects.filter(session__in=Session.objects.visible_to(viewer))
    message = visible.filter(which).select_related("session").first()
    if message is None:
        raise NotFound("No message that you can see has that id.", code="message_not_found")
    return message


def note_read(viewer: Member, session: Session, how: str) -> None:
    """Call it wherever a session's content is given to a reader. `how` names the route."""
    if session.owner_id != viewer.id:
        audit.record("session.read", actor=viewer, subject=session, how=how)
    if session.key_id is not None:
        audit.record("session.decrypted", actor=viewer, subject=session, how=how)


def require_owner(actor: Member, session: Session) -> None:
    if session.owner_id != actor.id:
        raise Forbidden("Only a session's owner can change it.", code="not_owner")


def require_shareable(actor: Member, session: Session) -> None:
    require_owner(actor, session)
    if session.is_subagent:
        raise Conflict(f"A sub-agent is shared with its session, {session.root_id}.")
