"""Has a model rewrite extractive summaries, from the leaves up. Folding never waits for one.

The server's worker and a laptop's `backscroll summarizer` claim and settle the same tasks.
"""

import uuid
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from backend.archive import work
from backend.archive.messages import in_order
from backend.archive.models import Session
from backend.memory.dag import levels
from backend.memory.dag.leaves import MODEL_TRIES
from backend.memory.models.summaries import EXTRACTIVE, Dag, Summary
from backend.memory.summarizers import prompts, providers
from backend.memory.summarizers.options import LEAST_ALLOWANCE_TOKENS, Options, options_for

LEASE_SECONDS = 600


@dataclass(frozen=True)
class Task:
    summary: Summary
    lease: uuid.UUID
    prompt: prompts.Prompt


def waiting(sessions: QuerySet[Session], options: Options) -> QuerySet[Summary]:
    summaries = Summary.objects.filter(session__in=sessions, model_tries_left__gt=0)
    if options.max_output_tokens:
        most = options.max_output_tokens - LEAST_ALLOWANCE_TOKENS
        return summaries.filter(session__dag__model_output_tokens__lte=most)
    return summaries


@transaction.atomic
def claim_task(sessions: QuerySet[Session], options: Options) -> Task | None:
    """Spends the try at once, so that a summarizer which crashes cannot go on for ever."""
    now = timezone.now()
    # One at a time in each session: children go before their parent, and the cap stays exact.
    busy = Summary.objects.filter(session=OuterRef("session"), leased_until__gt=now)
    summary = (
        waiting(sessions, options)
        .filter(~Exists(busy))
        .select_related("session__organization")
        .select_for_update(skip_locked=True, no_key=True, of=["self", "session"])
        .order_by("-session__last_activity_at", "depth", "first_position")
        .first()
    )
    if summary is None:
        return None
    is_retry = summary.model_tries_left < MODEL_TRIES
    summary.model_tries_left -= 1
    summary.lease, summary.leased_until = uuid.uuid4(), now + timedelta(seconds=LEASE_SECONDS)
    summary.save(update_fields=["model_tries_left", "lease", "leased_until"])
    if summary.depth:
        record = "\n\n".join(
            child.text for child in summary.below().filter(depth=summary.depth - 1)
        )
    else:
        record = prompts.transcript(in_order(summary.messages()))
    allowed = options.allowance(summary.max_tokens, summary.session.dag.model_output_tokens)
    organization = summary.session.organization
    prompt = prompts.prompt_for(organization, record, allowed, strict=is_retry)
    return Task(summary, summary.lease, prompt)


def charge(session: Session, output_tokens: int) -> None:
    Dag.objects.get_or_create(
        {"organization_id": session.organization_id, "epoch": session.epoch}, session=session
    )
    spent = F("model_output_tokens") + output_tokens
    Dag.objects.filter(session=session).update(model_output_tokens=spent)


@transaction.atomic
def settle_task(session: Session, lease: uuid.UUID, answer: providers.Answer, author: str) -> bool:
    """Whether the answer was used. It is not if its sources changed since the claim."""
    if not session.lock():
        return False
    charge(session, answer.output_tokens)
    summary = session.summary_set.filter(lease=lease).first()
    if summary is None:
        return False
    summary.lease = summary.leased_until = None
    text = prompts.usable(session.organization, answer.text, summary.max_tokens)
    if text is not None:
        summary.write(text, author)
        summary.model_tries_left = 0
    summary.save()
    if text is not None:
        _keep_smaller(summary)
    return text is not None


def _keep_smaller(child: Summary) -> None:
    """A model's summary may be much the shorter, and a parent must be smaller than its input."""
    for parent in child.above():
        below = list(parent.below().filter(depth__in=(0, parent.depth - 1)))
        children = [summary for summary in below if summary.depth == parent.depth - 1]
        if parent.made_by == EXTRACTIVE or parent.tokens >= sum(c.tokens for c in children):
            notes = levels.notes_of([summary for summary in below if not summary.depth])
            levels.write_extractively(parent, children, notes)
            parent.save()


def rewrite_step(job: work.Job) -> None:
    session = job.session
    options = options_for(session.organization_id)
    if not options.runs_unasked(session):
        return
    sessions = Session.objects.filter(id=session.id)
    if task := claim_task(sessions, options):
        settle_task(session, task.lease, providers.ask(options, task.prompt), options.author)
    if waiting(sessions, options).exists():
        job.again(0 if task else LEASE_SECONDS)


REWRITE = work.register(
    work.Stage("rewrite", "models", rewrite_step, follows_parsing=False, lease_seconds=180)
)
