"""Condenses runs of summaries, level upon level."""

import hashlib
from collections.abc import Mapping, Sequence

from django.conf import settings

from backend.memory.dag.leaves import MODEL_TRIES, set_basis, summary_id
from backend.memory.extractive.notes import Note
from backend.memory.extractive.summary import headline, summarize
from backend.memory.models.summaries import EXTRACTIVE, Basis, Summary

FAN_OUT = 4
MAX_SHARE_OF_CHILDREN = 0.8


def build(
    sound: list[Summary], fresh: list[Summary], former: Mapping[str, Summary]
) -> list[Summary]:
    """The whole DAG over two runs of leaves. What covers only sound ones is not made again."""
    sound_through = sound[-1].last_position if sound else -1
    leaves = level = sound + [_inherit(leaf, former) for leaf in fresh]
    dag = list(leaves)
    while len(level) >= FAN_OUT:
        width = FAN_OUT ** (level[0].depth + 1)
        parents = []
        for number in range(len(level) // FAN_OUT):
            children = level[number * FAN_OUT :][:FAN_OUT]
            parent = former.get(summary_id(children[0].depth + 1, children[0].first_message_id))
            if parent is None or children[-1].last_position > sound_through:
                parent = _inherit(_condense(children, leaves[number * width :][:width]), former)
            parents.append(parent)
        dag += (level := parents)
    return dag


def _inherit(summary: Summary, former: Mapping[str, Summary]) -> Summary:
    """A model's work is kept while its sources are the same, and never past a scrub of them."""
    old = former.get(summary.id)
    if old is not None and old.basis.digest == summary.basis.digest:
        summary.model_tries_left = old.model_tries_left
        summary.lease, summary.leased_until = old.lease, old.leased_until
        if old.made_by != EXTRACTIVE:
            summary.write(old.text, old.made_by)
    return summary


def _condense(children: Sequence[Summary], leaves: Sequence[Summary]) -> Summary:
    first, last = children[0], children[-1]
    parent = Summary(
        id=summary_id(first.depth + 1, first.first_message_id),
        organization_id=first.organization_id,
        session=last.session,
        depth=first.depth + 1,
        first_position=first.first_position,
        last_position=last.last_position,
        first_message_id=first.first_message_id,
        last_message_id=last.last_message_id,
        message_count=sum(child.message_count for child in children),
        started_at=min((child.started_at for child in children if child.started_at), default=None),
        ended_at=max((child.ended_at for child in children if child.ended_at), default=None),
        source_tokens=sum(child.source_tokens for child in children),
        model_tries_left=MODEL_TRIES,
    )
    notes = notes_of(leaves)
    digests = "".join(child.basis.digest for child in children).encode()
    set_basis(parent, Basis(hashlib.blake2b(digests, digest_size=16).hexdigest(), headline(notes)))
    write_extractively(parent, children, notes)
    return parent


def notes_of(leaves: Sequence[Summary]) -> list[Note]:
    return [note for leaf in leaves for note in leaf.basis.notes]


def write_extractively(parent: Summary, children: Sequence[Summary], notes: list[Note]) -> None:
    """From the leaves' notes, so that nothing degrades by being summarized again and again."""
    smaller = int(sum(child.tokens for child in children) * MAX_SHARE_OF_CHILDREN)
    parent.max_tokens = min(settings.LCM_CONDENSED_TARGET_TOKENS, smaller)
    parent.write(summarize(notes, parent.message_count, parent.max_tokens), EXTRACTIVE)
