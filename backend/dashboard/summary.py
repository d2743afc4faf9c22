"""A session's summary as a person wants it: without ids, or notes meant for an assistant."""

from dataclasses import dataclass

from django.utils.safestring import SafeString

from backend.archive.models import Session
from backend.dashboard.conversation.markdown import render_markdown
from backend.memory.dag.reading import session_notes, top_level
from backend.memory.extractive import layout, lines
from backend.memory.extractive.story import Story
from backend.memory.extractive.summary import LEFT_OUT, sections_of
from backend.memory.models.summaries import EXTRACTIVE

LEAD_TOKENS, REST_TOKENS = 200, 900


@dataclass(frozen=True)
class Shown:
    lead: SafeString
    rest: SafeString
    rest_label: str
    author: str = ""


def summary_of(session: Session) -> Shown | None:
    top = top_level(session)
    if top and all(summary.made_by != EXTRACTIVE for summary in top):
        first, *rest = (summary.text.rpartition(LEFT_OUT)[0] or summary.text for summary in top)
        later = render_markdown("\n\n---\n\n".join(rest))
        return Shown(render_markdown(first), later, "What came after", top[0].made_by)
    story = Story(session_notes(session))
    turns, *others = sections_of(story, lines.files(story))
    layout.fit([turns], LEAD_TOKENS)
    layout.fit(others, REST_TOKENS)
    if not turns.kept:
        return None
    lead = "\n".join(turns.kept[index] for index in sorted(turns.kept))
    titles = [section.title.lower() for section in others if section.kept]
    label = ", ".join(titles[:3]).capitalize() + (" and more" if titles[3:] else "")
    return Shown(render_markdown(lead), render_markdown(layout.markdown(others, level=3)), label)
