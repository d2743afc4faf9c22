"""At most three short hints for a prompt, and usually none."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Q

from backend.accounts.models import Member
from backend.archive.access import note_read
from backend.archive.models import Project, Session
from backend.archive.projects import project_at
from backend.common.database import any_of
from backend.common.text import one_line
from backend.memory.injection.lines import LESSON_MAX_CHARS, memory_lines
from backend.memory.models import Memory
from backend.memory.promoted import reading
from backend.memory.promoted.rows import readable_sessions
from backend.search import documents, failures, fixes, query, scoring
from backend.search.models import Run
from backend.transcripts.prompts import split_prompt
from backend.transcripts.recall import split_fenced

HINTS_MAX = 3
MEMORIES_MAX, CANDIDATES = 5000, 12
# A long prompt is mostly about other things, so a hint may instead be this much in the prompt.
SHARED_WORDS_LEAST, SHARED_PART_LEAST = 3, 0.4
WEAKEST_RELEVANCE = 0.15
# A shorter error, such as "1 failed", is the same in unrelated cases.
ERROR_MIN_WORDS = 4


def hints_for(
    viewer: Member,
    prompt: str,
    labels: Mapping[str, Any],
    here: Session | None,
    seen: Collection[str],
) -> dict[str, str]:
    """Lines by id. What this session taught is not told back to it."""
    typed = "".join(piece for piece, label in split_prompt(prompt) if not label)
    typed = "".join(piece for piece, is_recalled in split_fenced(typed) if not is_recalled)
    project = project_at(viewer, labels)
    memories = Memory.objects.in_use_by(viewer).about([project] if project else [])
    memories = reading.worth_volunteering(memories, viewer).exclude(id__in=seen)
    if here:
        memories = memories.exclude(session=here).exclude(stored_in=here)
    hints = _known_fix(viewer, typed, project, here, seen) if project else {}
    # Ranking makes four queries, and building the permissions into each would double its time.
    if ids := list(memories.order_by("-at").values_list("id", flat=True)[:MEMORIES_MAX]):
        rows = Memory.objects.filter(any_of("id", ids, "text")).select_related("author__user")
        ranked = documents.rank(rows, typed, limit=CANDIDATES, least=WEAKEST_RELEVANCE)
        # Anything in a project may mention its name.
        asked = _topics(typed) - _topics(project.name if project else "")
        apt = [one for one in ranked if _is_apt(asked, one.row.body.text, one.relevance)]
        best = [one.row for one in sorted(apt, key=reading.standing, reverse=True)]
        best = best[: HINTS_MAX - len(hints)]
        hints |= zip((memory.id for memory in best), memory_lines(viewer, best), strict=True)
    return hints


def _is_apt(asked: set[str], lesson: str, relevance: float) -> bool:
    """One word in common is chance, however little else a prompt like "run it" holds."""
    known = _topics(lesson)
    shared = len(asked & known)
    if relevance >= scoring.STRONG and shared >= 2:
        return True
    return shared >= SHARED_WORDS_LEAST and shared >= SHARED_PART_LEAST * len(known)


def _topics(text: str) -> set[str]:
    return {term.forms[0] for term in query.parse(text).terms if not term.is_join}


def _known_fix(
    viewer: Member, prompt: str, project: Project, here: Session | None, seen: Collection[str]
) -> dict[str, str]:
    """For a pasted error that a command got past before. It repeats no tool output."""
    errors = [
        line
        for line in failures.error_lines(prompt)
        if len(failures.stable(line).split()) >= ERROR_MIN_WORDS
    ]
    signatures = [failures.signature([line]) for line in errors]
    signatures = [each for each in signatures if f"fix_{each}" not in seen]
    same = {"organization": viewer.organization_id, "signature__in": signatures, "failed": True}
    if not Run.objects.filter(**same).exists():  # As for nearly every prompt.
        return {}
    sessions = readable_sessions(viewer).filter(project=project, key=None)
    runs = fixes.failures_in(sessions.exclude(root=here) if here else sessions).filter(
        Q(passed_position__isnull=False), **same
    )
    for run in runs.select_related("message", "session").order_by("-at", "-position")[:1]:
        remedy = fixes.remedy_of(run)
        steps = [f"editing {edit['path']}" for edit in remedy["edits"]]
        steps += [f"running `{command}`" for command in remedy["commands"]]
        if steps:
            note_read(viewer, run.session, "hint")
            done = one_line(", ".join(dict.fromkeys(steps)), LESSON_MAX_CHARS)
            line = f"- This error was seen on {run.at:%Y-%m-%d}, and passed after {done}."
            return {f"fix_{run.signature}": f"{line} find_fix has the details."}
    return {}
