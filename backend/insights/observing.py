"""The stage that keeps a session's active time and its digest."""

from django.utils import timezone

from backend.archive import codec, holders, work
from backend.archive.messages import in_order
from backend.archive.models import Reply, Session
from backend.archive.models.messages import public_message_id
from backend.archive.projects import root_of
from backend.common import jsonio
from backend.insights.signals import digesting
from backend.insights.signals.models import Observation
from backend.insights.signals.trace import Digest
from backend.insights.usage.activity import activity_of
from backend.insights.usage.models import Activity
from backend.transcripts.model import Kind

_READ = (Kind.USER, Kind.COMPACTION, Kind.TOOL_CALL, Kind.TOOL_RESULT)


def observe(job: work.Job) -> None:
    session = job.session
    observation = None if session.key_id else _observation(job)
    activity = activity_of(session) if job.reached == session.revision else None
    with job.commit():
        if observation:
            observation.save()
        if activity is not None:
            Activity.objects.filter(session=session).delete()
            Activity.objects.bulk_create(activity, batch_size=1000)


OBSERVE = work.Stage("observe", "slow", observe, live_delay_seconds=45)


@holders.on_purge
def _forget(session: Session, reason: holders.Reason) -> None:
    Observation.objects.filter(session=session).delete()


def _observation(job: work.Job) -> Observation:
    session = job.session
    observation = Observation.objects.filter(session=session).first() or Observation(
        organization_id=session.organization_id, session=session
    )
    changes = job.changes()
    # A rebuild sends every message again, from the first.
    starts_again = job.from_start or changes.filter(position=0).count() == 1 < changes.count()
    saved = b"" if starts_again else codec.unseal(observation.sealed_digest)
    digest, root = jsonio.load_as(saved or b"{}", Digest), root_of(session)
    for message in in_order(changes.filter(position__gt=digest.position, kind__in=_READ)):
        digesting.add_entry(digest, message.entry, message.public_id, session.client, root)
        digest.position = message.position
    replies = Reply.objects.filter(session=session, copied=False).order_by("at")
    counts = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")
    digesting.set_usage(
        digest,
        (
            digesting.Usage(
                public_message_id(first) if first else "", at, total, plain + write, *rest
            )
            for first, at, total, plain, write, *rest in replies.values_list(
                "message_id", "at", "total", *counts
            )
        ),
    )
    observation.sealed_digest = codec.seal(jsonio.dumps(digest), None)
    observation.at = timezone.now()
    return observation
