"""The extractive summary."""

import re
from collections.abc import Sequence

from backend.common.text import counted
from backend.common.tokens import estimate_tokens, first_tokens
from backend.memory.extractive import layout, lines, prose
from backend.memory.extractive.layout import Line, Section
from backend.memory.extractive.notes import Note, Topic
from backend.memory.extractive.story import Story

LEFT_OUT = "Left out:"
HEADLINE_MAX_CHARS = 110

_FRAME = re.compile(rf"^### .*|^{LEFT_OUT} [^\n]*the full text of .*", re.MULTILINE)


def sections_of(story: Story, files: list[Line]) -> list[Section]:
    decisions = lines.weighed(story.on(Topic.DECISION, Topic.CAUSE))
    return [
        Section("Requests and outcomes", "turn", lines.turns(story), share=3.5),
        Section("Decisions and findings", "decision", decisions, share=2),
        Section("Files changed", "file", files),
        Section("Commands", "command", lines.commands(story), share=0.8),
        Section("Errors and fixes", "error", lines.failures(story), share=1.2),
        Section("Still open", "open item", lines.loose_ends(story)),
        Section("From the assistant's own summary", "recap", lines.recap(story), share=1.5),
    ]


def summarize(notes: Sequence[Note], message_count: int, max_tokens: int) -> str:
    """At most `max_tokens` of Markdown, whose last line names what it left out."""
    story = Story(notes)
    sections = sections_of(story, lines.files(story))
    wording = f"the full text of {counted(message_count, 'message')}"
    longest_ending = _ending([*layout.omissions(sections), wording])
    layout.fit(sections, max_tokens - estimate_tokens(longest_ending) - len(sections))
    if body := layout.markdown(sections, level=3):
        return f"{body}\n\n{_ending([*layout.omissions(sections), wording])}"
    ending = _ending([wording])
    start = first_tokens(headline(notes), max_tokens - estimate_tokens(ending) - 3)
    return f"{prose.clip(headline(notes), len(start))}\n\n{ending}" if start else ending


def _ending(parts: list[str]) -> str:
    return f"{LEFT_OUT} {', '.join(parts)}."


def without_frame(text: str) -> str:
    """Without the headings and the ending, whose words are in every summary."""
    return _FRAME.sub("", text)


def headline(notes: Sequence[Note]) -> str:
    """One line for an outline: the first real request, else what was said or changed."""
    story = Story(notes)
    spoken = [*story.on(Topic.REQUEST), *story.on(Topic.REPLY), *story.on(Topic.STEP)]
    if said := [*filter(lines.is_substantial, spoken), *spoken]:
        return prose.clip(said[0].text, HEADLINE_MAX_CHARS)
    return f"Changes to {prose.code(story.files[0].path, 90)}" if story.files else "Tool output"
