"""The block that a session gets at its start, and again when its context has been emptied."""

from collections.abc import Iterable, Mapping
from typing import Any

from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.archive.parse import catch_up
from backend.archive.projects import identify, project_at
from backend.archive.rows import ROW_RELATIONS
from backend.common.text import counted, one_line
from backend.common.tokens import estimate_tokens
from backend.memory.dag.reading import top_level, unfolded_tail
from backend.memory.extractive import prose
from backend.memory.injection.lines import memory_lines
from backend.memory.models import Memory, Summary
from backend.memory.promoted import reading
from backend.memory.promoted.rows import readable_sessions
from backend.transcripts.model import Kind

# The whole must stay within 2,000 tokens: this leaves room for the fence, the instruction and the
# error of an estimate.
HISTORY_TOKENS = 1650
# Some clients count four bytes as a token, and none takes more than 10,000 characters.
BYTES_A_TOKEN = 4
MEMORIES_MAX, MEMORY_TOKENS = 10, 600
RECENT_MAX, RECENT_CANDIDATES, RECENT_TOKENS = 5, 40, 280
TAIL_MAX, TAIL_LAST, TAIL_TOKENS, MESSAGE_MAX_CHARS = 40, 4, 450, 320
SUMMARIES_MAX = 8

INSTRUCTION = (
    "Backscroll keeps this team's history. When you learn something that a later session will "
    "need (a decision and its reason, a user's correction, a hard-won fix), save one or two "
    "self-contained sentences with lcm_store. Store no secrets and no progress notes. When a "
    "memory (mem_…) helps or misleads, vote on it: lcm_store with memory_id and vote 1 or -1."
)


def history_for(viewer: Member, labels: Mapping[str, Any], here: Session | None) -> str:
    """Empty when there is nothing to tell. It changes nothing, so asking twice loses nothing."""
    project, branch = project_at(viewer, labels), one_line(str(labels.get("branch", "")), 300)
    if here:
        catch_up(Session.objects.filter(id=here.id))
    has_past = bool(here and here.message_set.filter(kind=Kind.ASSISTANT).exists())
    share = 0.6 if has_past else 1  # A session's own past matters most.

    memories = Memory.objects.in_use_by(viewer).about([project] if project else [])
    trusted = reading.most_trusted(reading.worth_volunteering(memories, viewer), branch)
    lessons = memory_lines(viewer, list(trusted[:MEMORIES_MAX]))
    recent = _recent(viewer, project, labels, here) if project else []
    sections = [
        _section("Recent work (get_session, handoff)", map(_work, recent), RECENT_TOKENS * share),
        _section("Memories", lessons, MEMORY_TOKENS * share),
    ]
    # Unless the caller can see some of its sessions, only their own folder may name it.
    named = project if recent else identify(labels)
    heading = f"Project: {named.name if named else 'unknown'}"
    heading += f", on the branch {branch}" if branch else ""
    room = HISTORY_TOKENS - _cost("\n\n".join([heading, *sections]))
    if here and has_past:
        sections.insert(0, _past(here, room))
    return "\n\n".join([heading, *filter(None, sections)]) if any(sections) else ""


def _cost(text: str) -> int:
    return max(estimate_tokens(text), len(text.encode(errors="replace")) // BYTES_A_TOKEN) + 1


def _fitting(lines: Iterable[str], room: float) -> list[str]:
    kept = []
    for line in lines:
        if (cost := _cost(line)) <= room:
            kept.append(line)
            room -= cost
    return kept


def _section(title: str, lines: Iterable[str], room: float) -> str:
    kept = _fitting(lines, room - _cost(title) - 2)
    return "\n".join([f"## {title}", *kept]) if kept else ""


def _recent(
    viewer: Member, project: Project, labels: Mapping[str, Any], here: Session | None
) -> list[Session]:
    """An encrypted session's title must not be copied into a transcript that is not."""
    sessions = readable_sessions(viewer).filter(
        project=project, agent_id="", key=None, message_count__gt=0
    )
    newest = (sessions.exclude(id=here.id) if here else sessions).order_by("-last_activity_at")

    def nearness(session: Session) -> int:
        is_on_branch = bool(session.branch) and session.branch == labels.get("branch")
        return 2 * is_on_branch + (session.labels.get("cwd") == labels.get("cwd"))

    candidates = newest.select_related(*ROW_RELATIONS)[:RECENT_CANDIDATES]
    return sorted(candidates, key=nearness, reverse=True)[:RECENT_MAX]


def _work(session: Session) -> str:
    facts = [f"{session.last_activity_at:%Y-%m-%d}", session.owner.user.email, session.branch]
    described = one_line(", ".join(filter(None, facts)), 120)
    return f"- {one_line(session.title, 110)} ({described}; session {session.id.hex[:8]})"


def _past(session: Session, room: float) -> str:
    top = top_level(session)
    tail = _tail(session, top, min(TAIL_TOKENS, room / 2) if top else room)
    title = "This session so far (lcm_expand opens an id; lcm_grep finds exact words)"
    room -= _cost(tail) + _cost(title) + 4
    lines: list[str] = []
    if len(top) > SUMMARIES_MAX:
        lines.append(f"{len(top) - SUMMARIES_MAX} earlier summaries are not shown.")
    shown = top[-SUMMARIES_MAX:]
    for number, summary in enumerate(shown):
        lines += _gist(summary, (room - sum(map(_cost, lines))) / (len(shown) - number))
    summaries = "\n".join([f"## {title}", *lines]) if top else ""
    return "\n\n".join(filter(None, [summaries, tail]))


def _gist(summary: Summary, room: float) -> list[str]:
    """Cut evenly: the first line under every heading, then the second, while they fit."""
    name = f"### {summary.id} ({counted(summary.message_count, 'message')})"
    lines, depth = [], 0
    for line in filter(None, summary.text.splitlines()):
        depth = 0 if line.startswith("#") else depth + 1
        lines.append((depth, f"{line.lstrip('# ')}:" if depth == 0 else one_line(line, 400)))
    room -= _cost(name)
    kept: set[int] = set()
    for index in sorted(range(len(lines)), key=lambda index: lines[index][0]):
        depth = lines[index][0]
        wanted = {index, index - depth} - kept - {-1} if depth else set()
        if (cost := sum(_cost(lines[each][1]) for each in wanted)) <= room:
            kept, room = kept | wanted, room - cost
    return [name, *(lines[index][1] for index in sorted(kept))]


def _tail(session: Session, top: list[Summary], room: float) -> str:
    """The last exchange first, then the user's earlier requests, then the replies to them."""
    spoken = unfolded_tail(session, top).filter(
        kind__in=(Kind.USER, Kind.ASSISTANT), recalled=False
    )
    newest = spoken.order_by("-position")
    requests = newest.filter(kind=Kind.USER)
    wanted = [*newest[:TAIL_LAST], *requests.reverse()[:1], *requests[:TAIL_MAX]]
    lines = {
        message: f"- {message.kind} ({message.public_id}): "
        + prose.lead(message.entry.text, MESSAGE_MAX_CHARS)
        for message in dict.fromkeys([*wanted, *newest[:TAIL_MAX]])
    }
    title = "Latest messages of this session (lcm_expand gives one whole)"
    kept = _fitting(lines.values(), room - _cost(title) - 2)
    in_order = sorted(lines, key=lambda message: message.position)
    return _section(title, [lines[each] for each in in_order if lines[each] in kept], room)
