"""Answers a request for a conversation: its first screen, or a piece that the page asks for."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from backend.archive.access import note_read
from backend.archive.models import Message, Session
from backend.archive.models.messages import PUBLIC_ID_DIGITS, PUBLIC_ID_PREFIX
from backend.common.errors import NotFound
from backend.dashboard.conversation import window
from backend.dashboard.conversation.blocks import Block, Builder, as_plain_text
from backend.dashboard.conversation.reader import Reader
from backend.dashboard.forms import checked
from backend.dashboard.shell import is_fragment

LAST_POSITION = 2**31 - 1
LIVE_FOR = timedelta(minutes=15)
POLL_SECONDS, IDLE_POLL_SECONDS = 3, 20
# The newest blocks are drawn again as a session grows: results arrive, and replies are revised.
TAIL_BLOCKS = 12
_MESSAGE_ID = rf"^{PUBLIC_ID_PREFIX}[0-9a-f]{{{PUBLIC_ID_DIGITS}}}$"


class Query(forms.Form):
    start = forms.IntegerField(required=False, min_value=0, max_value=LAST_POSITION)
    before = forms.IntegerField(required=False, min_value=0, max_value=LAST_POSITION)
    at = forms.RegexField(_MESSAGE_ID, required=False)
    raw = forms.RegexField(_MESSAGE_ID, required=False)
    revision = forms.IntegerField(required=False)
    agent = forms.UUIDField(required=False)
    prose = forms.BooleanField(required=False)


def is_live(session: Session) -> bool:
    return not session.ended and timezone.now() - session.last_activity_at < LIVE_FOR


def _message(session: Session, public_id: str) -> Message:
    digits = public_id.removeprefix(PUBLIC_ID_PREFIX)
    bounds = (digits.ljust(32, "0"), digits.ljust(32, "f"))
    if message := Message.objects.filter(session=session, id__range=bounds).first():
        return message
    raise NotFound("This session has no such message. Open the session from its start.")


def _settled(blocks: list[Block]) -> int:
    """How many are never drawn again: up to the one linked to, and never half of a pair."""
    count, reach = 0, -1
    for index, block in enumerate(blocks):
        reach = max(reach, block.last_position)
        is_clean_cut = index + 1 == len(blocks) or reach < blocks[index + 1].position
        is_wanted = index < len(blocks) - TAIL_BLOCKS or any(
            each.is_target for each in blocks[count : index + 1]
        )
        if is_clean_cut and is_wanted:
            count = index + 1
    return count


def _conversation(reader: Reader, session: Session, query: dict[str, Any]) -> dict[str, Any]:
    messages = Message.objects.filter(session=session)
    if reader.prose_only:
        messages = messages.filter(kind__in=window.PROSE_KINDS)
    start = query["start"] or 0
    if query["at"]:
        position = _message(session, query["at"]).position
        shown = window.starting_at(messages, position, window.LEAD_IN_MESSAGES)
    elif query["before"] is not None:
        shown = window.ending_before(messages, query["before"])
    else:
        shown = window.starting_at(messages, start)
    blocks = Builder(reader, session, query["at"]).blocks(shown.messages)
    context: dict[str, Any] = {"session": session, "blocks": blocks}
    if shown.has_earlier:
        context["earlier_url"] = reader.url(session, before=shown.messages[0].position)
    if shown.has_later:
        context["later_url"] = reader.url(session, start=shown.messages[-1].position + 1)
    else:
        settled = _settled(blocks)
        context["blocks"], context["tail"] = blocks[:settled], blocks[settled:]
        if blocks:
            start = (
                blocks[settled].position if blocks[settled:] else shown.messages[-1].position + 1
            )
        context["poll_url"] = reader.url(session, start=start, revision=session.revision)
        context["poll_seconds"] = POLL_SECONDS if is_live(session) else IDLE_POLL_SECONDS
    return context


def _piece(request: HttpRequest, query: dict[str, Any], context: dict[str, Any]) -> HttpResponse:
    """Leaves out what the page already has."""
    if query["at"]:
        blocks = [*context["blocks"], *context.get("tail", ())]
        context = {"session": context["session"], "blocks": [b for b in blocks if b.is_target]}
    elif query["before"] is not None:
        context["blocks"] += context.get("tail", [])
        context |= {"later_url": None, "poll_url": None}
    else:
        context["earlier_url"] = None
    response = render(request, "dashboard/conversation/stretch.html", context)
    if query["revision"] is not None:
        response["HX-Trigger"] = "session-grew"
    return response


def respond(
    request: HttpRequest,
    session: Session,
    reader: Reader,
    template: str,
    surroundings: Callable[[], dict[str, Any]] = dict,
) -> HttpResponse:
    """The caller has checked that the reader may see `session`."""
    query = checked(Query(request.GET))
    if is_fragment(request) and query["revision"] == session.revision:
        return HttpResponse(status=204)
    reader = Reader(reader.viewer, reader.outside_url, query["prose"])
    if reader.viewer:
        note_read(reader.viewer, session, "dashboard")
    if query["raw"]:
        entry = _message(session, query["raw"]).shown_to(reader.viewer, session)
        return HttpResponse(as_plain_text(entry), "text/plain; charset=utf-8")
    context = _conversation(reader, session, query)
    if is_fragment(request):
        return _piece(request, query, context)
    context |= {
        "prose_only": reader.prose_only,
        "everything_url": reader.url(session, prose=False),
        "prose_url": reader.url(session, prose=True),
        "start_url": reader.url(session),
        "end_url": reader.url(session, before=LAST_POSITION) + "#end",
    }
    return render(request, template, context | surroundings())


def shared_conversation(request: HttpRequest, session: Session, base_url: str) -> HttpResponse:
    """The page of an outside link to a root session. Its pieces also come from `base_url`."""
    if agent := checked(Query(request.GET))["agent"]:
        child = Session.objects.filter(root=session, id=agent).first()
        if child is None:
            raise NotFound("This session has no such sub-agent. Open the link from its start.")
        session = child
    return respond(request, session, Reader(None, base_url), "dashboard/session/outside.html")
