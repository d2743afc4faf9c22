"""What both documents are made of."""

from functools import cached_property

from backend.archive.models import Message, Session
from backend.memory.dag.leaves import path_shortener
from backend.memory.dag.reading import session_notes, top_level
from backend.memory.documents import diffs
from backend.memory.extractive import lines
from backend.memory.extractive.layout import Line
from backend.memory.extractive.notes import Topic, notes_on
from backend.memory.extractive.prose import clip, code
from backend.memory.extractive.story import Story
from backend.memory.models import Summary


class Material:
    """Each part is read only if it is needed."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.family = Session.objects.under(session)

    @cached_property
    def story(self) -> Story:
        return Story(session_notes(self.session))

    @cached_property
    def edits(self) -> list[Message]:
        return diffs.edits(self.family)

    @cached_property
    def top(self) -> list[Summary]:
        return top_level(self.session)

    def header(self, kind: str, branch_in_git: str = "") -> str:
        session = self.session
        facts = {
            "Project": session.project.name if session.project else "",
            "Branch": session.branch,
            "Last branch in git's output": branch_in_git if branch_in_git != session.branch else "",
            "Folder": session.facts.cwd,
            "Assistant": f"{session.client} {session.model}",
            "Session": str(session.id),
            "Forked from": session.forked_from,
        }
        known = [f"{name}: {code(value, 200)}" for name, value in facts.items() if value]
        last = f"Last active: {session.last_activity_at:%Y-%m-%d %H:%M} UTC"
        return f"# {kind}: {clip(session.title, 80)}\n\n{' · '.join([*known, last])}"

    def files(self) -> list[Line]:
        """With those that its sub-agents changed."""
        relative = path_shortener(self.session)
        delegated = [
            note
            for message in self.edits
            if message.session_id != self.session.id
            for note in notes_on(message.entry, message.public_id, relative)
        ]
        return lines.files(Story([*self.story.on(Topic.FILE), *delegated]))

    def summary_ids(self) -> list[Line]:
        return [
            Line(
                f"{summary.id} ({summary.message_count:,} messages): "
                f"{clip(summary.basis.headline, 50)}",
                summary.message_count,
            )
            for summary in self.top
        ]

    def diffs(self, max_lines: int, chars_a_line: int = diffs.LINE_MAX_CHARS) -> str:
        if not max_lines:
            return ""
        most = max(max_lines, diffs.DEFAULT_LINES) * chars_a_line
        return diffs.diffs(self.session, self.edits, max_lines, most)


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
