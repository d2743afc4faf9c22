"""An admin's choice of summarizer."""

import re

from django.db import transaction
from django.db.models import Q

from backend.accounts import audit
from backend.accounts.models import Member
from backend.accounts.people import require_admin
from backend.archive import work
from backend.archive.models import Session, Work
from backend.common.errors import Problem
from backend.memory.dag.fold import FOLD
from backend.memory.dag.leaves import MODEL_TRIES
from backend.memory.models.summaries import EXTRACTIVE, SummarizerChoice, Summary
from backend.memory.summarizers.options import missing_setting, options_for
from backend.memory.summarizers.rewriting import REWRITE

CAP_MAX_TOKENS = 10_000_000
# Turning a model on reaches this many recent sessions, not a whole history that nobody priced.
CATCH_UP_SESSIONS = 50
# It becomes an argument of a program on members' laptops.
_MODEL_NAME = re.compile(r"(?:[A-Za-z0-9][A-Za-z0-9_.:/@-]{0,199})?")


@transaction.atomic
def choose_summarizer(
    *,
    actor: Member,
    provider: str,
    model: str,
    automatic: bool | None,
    max_output_tokens: int | None,
) -> None:
    """What is blank or None follows the server."""
    require_admin(actor)
    if missing := missing_setting(provider):
        raise Problem(f"The server needs {missing} to use {provider}.", code="not_configured")
    if not _MODEL_NAME.fullmatch(model):
        raise Problem("A model's name holds only letters, digits and the signs _ . : / @ -")
    was_disabled = options_for(actor.organization_id).provider == "disabled"
    chosen = {
        "provider": provider,
        "model": model,
        "automatic": automatic,
        "max_output_tokens": max_output_tokens,
    }
    SummarizerChoice.objects.update_or_create(chosen, organization=actor.organization)
    audit.record("summarizer.changed", actor=actor, subject=actor.organization, **chosen)

    options = options_for(actor.organization_id)
    sessions = Session.objects.filter(organization=actor.organization, revision__gt=0)
    failed = Q(session__in=sessions, made_by=EXTRACTIVE, model_tries_left__lt=MODEL_TRIES)
    Summary.objects.filter(failed).update(model_tries_left=MODEL_TRIES)
    if was_disabled:  # The sweep for outdated stages folds them in the background.
        Work.objects.filter(session__in=sessions, stage=FOLD.name).update(version="")
    for session in sessions.order_by("-last_activity_at")[:CATCH_UP_SESSIONS]:
        if was_disabled:
            work.owe(session, FOLD, live=False)
        if options.runs_unasked(session):
            work.owe(session, REWRITE, live=False)
