"""The stage that keeps each session's profile, so that eligibility needs no content."""

from itertools import pairwise

from django.db.models import QuerySet

from backend.archive import work
from backend.archive.messages import in_order
from backend.archive.models import Message, Reply, Session
from backend.insights.replay.baseline import live_marker, seen_text
from backend.insights.replay.category import REQUESTS_READ, category_of
from backend.insights.replay.models import Cut, Profile
from backend.insights.replay.tokens import count_tokens
from backend.transcripts.model import Action, Kind

MIN_TURNS = 5
MIN_TOOL_CALLS = 5
MIN_RESULT_TOKENS = 5000


def profile_step(job: work.Job) -> None:
    session = job.session
    own = Message.objects.filter(session=session, copied=False)
    profile = Profile.objects.filter(session=session).first() or Profile(
        organization_id=session.organization_id, session=session
    )
    if job.from_start or profile.result_tokens < MIN_RESULT_TOKENS:
        profile.result_tokens = _result_tokens(own)
    profile.turns = _turns(session, own)
    profile.tool_calls = own.filter(kind=Kind.TOOL_CALL).count()
    requests = Message.objects.filter(session=session, kind=Kind.USER).order_by("position")
    profile.category = category_of(
        [message.entry.text for message in requests[:REQUESTS_READ]],
        edited=Message.objects.filter(session__root=session.root_id, action=Action.EDIT).exists(),
        used_tools=profile.tool_calls > 0,
    )
    mode = session.facts.extra.get("compression")
    profile.compression = mode if mode in ("on", "shadow") else ""
    cuts = _cuts(job) if profile.compression else []
    with job.commit():
        profile.save()
        Cut.objects.bulk_create(
            cuts,
            update_conflicts=True,
            unique_fields=["session", "marker"],
            update_fields=["message_id"],
        )


PROFILE = work.Stage("profile", "slow", profile_step, live_delay_seconds=45)


def _result_tokens(messages: QuerySet[Message]) -> int:
    total = 0
    for message in in_order(messages.filter(kind=Kind.TOOL_RESULT)):
        total += count_tokens(seen_text(message.entry)[: 20 * MIN_RESULT_TOKENS])
        if total >= MIN_RESULT_TOKENS:
            break
    return total


def _turns(session: Session, messages: QuerySet[Message]) -> int:
    replies = Reply.objects.filter(session=session, copied=False, total=False).count()
    if replies >= MIN_TURNS:
        return replies
    # Some clients record no usage. There, a reply is whatever the model said without a break.
    kinds = messages.filter(kind__in=[Kind.USER, Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT])
    spoke = [
        kind in (Kind.ASSISTANT, Kind.TOOL_CALL)
        for kind in kinds.order_by("position").values_list("kind", flat=True)
    ]
    return replies or sum(now and not before for before, now in pairwise([False, *spoke]))


def _cuts(job: work.Job) -> list[Cut]:
    session = job.session
    found = {
        marker: message.id
        for message in in_order(job.changes().filter(kind=Kind.TOOL_RESULT))
        if (marker := live_marker(message.entry))
    }
    return [
        Cut(
            organization_id=session.organization_id, session=session, marker=marker, message_id=held
        )
        for marker, held in found.items()
    ]
