from typing import Any, TypedDict

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.access import MemberView
from backend.accounts.models import KeyScope, Member
from backend.archive.access import note_read
from backend.archive.models import Session
from backend.common.rest import Input, documented
from backend.memory.injection import block
from backend.memory.injection.fence import fenced
from backend.memory.injection.hints import hints_for

PROMPT_MAX_CHARS = 4000
SEEN_MAX = 2000


class FromSession(Input):
    """The caller's own session, which the server may not have met yet."""

    client = serializers.CharField(default="", allow_blank=True, max_length=40)
    source_id = serializers.CharField(default="", allow_blank=True, max_length=200)
    labels = serializers.DictField(default=dict, help_text="Of the caller's folder, as uploaded.")


def session_of(viewer: Member, given: dict[str, Any]) -> Session | None:
    own = Session.objects.visible_to(viewer, "mine").roots()
    return own.filter(client=given["client"], source_id=given["source_id"]).first()


class Context(TypedDict):
    text: str  # Fenced; empty when there is nothing to say.
    ids: list[str]  # Of the hints in it, to be sent back as `seen`.


class StartQuery(FromSession):
    history = serializers.BooleanField(default=True)
    instruction = serializers.BooleanField(default=True)


class StartView(MemberView):
    scopes = (KeyScope.READ,)

    @documented(returns=Context, body=StartQuery)
    def post(self, request: Request) -> Response:
        """The block for a session that has started, been compacted or been cleared."""
        given, history = StartQuery.check(request.data), ""
        if given["history"]:
            if here := session_of(self.viewer, given):
                note_read(self.viewer, here, "restore")
            history = block.history_for(self.viewer, given["labels"], here)
        text = fenced(history, block.INSTRUCTION if given["instruction"] else "")
        return Response(Context(text=text, ids=[]))


class HintQuery(FromSession):
    prompt = serializers.CharField(allow_blank=True, max_length=PROMPT_MAX_CHARS)
    seen = serializers.ListField(
        child=serializers.CharField(max_length=40), default=list, max_length=SEEN_MAX
    )


class HintsView(MemberView):
    scopes = (KeyScope.READ,)

    @documented(returns=Context, body=HintQuery)
    def post(self, request: Request) -> Response:
        """At most three hints for a prompt. The prompt is not stored."""
        given = HintQuery.check(request.data)
        here = session_of(self.viewer, given)
        hints = hints_for(self.viewer, given["prompt"], given["labels"], here, given["seen"])
        return Response(Context(text=fenced("\n".join(hints.values())), ids=list(hints)))
