"""`summarize_session`: made only on request, and kept until the session changes."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone
from msgspec import Struct

from backend.accounts.models import Member
from backend.archive import codec
from backend.archive.messages import in_order
from backend.archive.models import Message, Session
from backend.common import jsonio
from backend.common.database import hash64
from backend.memory.dag.fold import VERSION
from backend.memory.dag.leaves import LEAF_MAX_INPUT_TOKENS, LEAF_MAX_TOKENS
from backend.memory.dag.occasions import BYTES_A_TOKEN
from backend.memory.dag.reading import dag_of
from backend.memory.documents.diffs import DEFAULT_LINES
from backend.memory.documents.parts import Material, joined
from backend.memory.extractive import layout
from backend.memory.extractive.layout import Section
from backend.memory.extractive.summary import LEFT_OUT, sections_of, summarize
from backend.memory.models.summaries import EXTRACTIVE, Document
from backend.memory.summarizers import prompts, providers
from backend.memory.summarizers.options import Options, options_for
from backend.memory.summarizers.rewriting import charge

BODY_TOKENS = 2500
# Of the summaries in the DAG that a developer's own assistant wrote.
BORROWED_TOKENS = 2500


class Parts(Struct):
    body: str = ""
    overview: str = ""  # By a model.
    overview_of: str = ""  # A digest of what that model was given, so a rebuild pays for nothing.


@dataclass(frozen=True)
class Summarized:
    markdown: str
    made_by: str
    made_at: datetime
    cached: bool


def summarize_session(
    viewer: Member,
    session: Session,
    max_diff_lines: int = DEFAULT_LINES,
    *,
    force_regenerate: bool = False,
) -> Summarized:
    """The caller has checked access."""
    material, options = Material(session), options_for(session.organization_id)
    may_ask = options.runs_on_server and (session.key_id is None or session.owner_id == viewer.id)
    changes = material.family.aggregate(Sum("revision"), Sum("epoch"), Count("id"))
    top = [(summary.id, summary.made_by) for summary in material.top]
    stamp = hash64(VERSION, options, may_ask, changes, top)
    document = None if force_regenerate else Document.objects.filter(session=session).first()
    parts = jsonio.load_as(codec.unseal(document.sealed_parts), Parts) if document else Parts()
    cached = document is not None and document.stamp == stamp
    if document is None or not cached:
        parts, made_by = _make(material, options if may_ask else None, parts)
        document = _store(session, stamp, parts, made_by)
    overview = f"## Overview\n{parts.overview}" if parts.overview else ""
    markdown = joined(
        material.header("Session"), overview, parts.body, material.diffs(max_diff_lines)
    )
    return Summarized(markdown, document.made_by, document.made_at, cached)


def _make(material: Material, options: Options | None, former: Parts) -> tuple[Parts, str]:
    sections = sections_of(material.story, material.files())
    sections.append(Section("Ids to expand with lcm_expand", "summary id", material.summary_ids()))
    layout.fit(sections, BODY_TOKENS)
    ending = f"{LEFT_OUT} {', '.join([*layout.omissions(sections), 'tool output'])}."
    parts = Parts(joined(layout.markdown(sections, level=2), ending).strip())
    if options is not None and material.story.notes:
        record = _record(material)
        digest = hashlib.sha256(jsonio.dumps([options.author, record])).hexdigest()
        known = former.overview if former.overview_of == digest else ""
        if overview := known or _ask(material.session, options, record):
            parts.overview, parts.overview_of = overview, digest
            return parts, options.author
    written = [summary for summary in material.top if summary.made_by != EXTRACTIVE]
    while sum(summary.tokens for summary in written) > BORROWED_TOKENS:
        written.remove(min(written, key=lambda summary: summary.source_tokens))
    parts.overview = "\n\n".join(summary.text for summary in written)
    return parts, written[0].made_by if written else EXTRACTIVE


def _record(material: Material) -> str:
    """The whole conversation if it fits in one request, else a generous extract of it."""
    session = material.session
    messages = Message.objects.filter(session=session)
    size = messages.aggregate(size=Sum("size", default=0))["size"]
    if size <= LEAF_MAX_INPUT_TOKENS * BYTES_A_TOKEN:
        return prompts.transcript(in_order(messages))
    return summarize(material.story.notes, session.entry_count, LEAF_MAX_INPUT_TOKENS)


def _ask(session: Session, options: Options, record: str) -> str:
    for strict in (False, True):
        allowed = options.allowance(LEAF_MAX_TOKENS, dag_of(session).model_output_tokens)
        if not allowed:
            break
        prompt = prompts.prompt_for(session.organization, record, allowed, strict=strict)
        answer = providers.ask(options, prompt)
        with transaction.atomic():
            if session.lock():
                charge(session, answer.output_tokens)
        if text := prompts.usable(session.organization, answer.text, LEAF_MAX_TOKENS):
            return text
    return ""


@transaction.atomic
def _store(session: Session, stamp: int, parts: Parts, made_by: str) -> Document:
    document = Document(
        organization_id=session.organization_id,
        session=session,
        stamp=stamp,
        made_at=timezone.now(),
        made_by=made_by,
        sealed_parts=codec.seal(jsonio.dumps(parts), session.key_id),
    )
    if session.lock():  # Else it was erased, scrubbed or encrypted meanwhile.
        Document.objects.filter(session=session).delete()
        document.save()
    return document
