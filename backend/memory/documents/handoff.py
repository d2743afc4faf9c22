"""What someone needs to carry a session on."""

from backend.archive.models import Message, Session
from backend.common.tokens import estimate_tokens
from backend.memory.dag.leaves import path_shortener
from backend.memory.documents.diffs import DEFAULT_LINES
from backend.memory.documents.parts import Material, joined
from backend.memory.extractive import layout, lines, prose
from backend.memory.extractive.layout import Line, Section
from backend.memory.extractive.notes import Topic
from backend.memory.extractive.story import Story
from backend.memory.extractive.summary import LEFT_OUT
from backend.transcripts.model import Action, Kind
from backend.transcripts.recall import is_recall

TARGET_TOKENS = 2000
# Diffs that a caller asks for beyond this come on top, and squeeze nothing else out.
DIFF_SHARE_TOKENS = 400
LAST_STEPS = 4
NOTHING = "None recorded."


def handoff(session: Session, max_diff_lines: int = DEFAULT_LINES) -> str:
    """The caller has checked access. It never calls a model, so it is quick and always there."""
    material = Material(session)
    story = material.story
    header, diffs = material.header("Handoff"), material.diffs(max_diff_lines)
    decisions = lines.weighed(story.on(Topic.DECISION, Topic.CAUSE))
    sections = [
        Section("Goal", "request", _goal(story), 2.6, when_empty=NOTHING),
        Section("From the assistant's own summary", "recap", lines.recap(story), 1),
        Section("Decisions", "decision", decisions, 2, when_empty=NOTHING),
        Section("Done", "result", _done(story), 2.6, when_empty=NOTHING),
        Section("Files changed", "file", material.files(), 1),
        Section("Tried and failed", "failure", lines.failures(story), 1.2, True, NOTHING),
        Section("Last test state", "check", _test_state(story), 4, True, "No test was run."),
        Section("Where it stopped", "step", _last_turn(session, story), 6, True),
        Section("Remaining work", "open item", lines.loose_ends(story), 3, when_empty=NOTHING),
        Section("Ids to expand with lcm_expand", "summary id", material.summary_ids(), 1.5),
    ]
    spent = estimate_tokens(header) + min(estimate_tokens(diffs), DIFF_SHARE_TOKENS)
    layout.fit(sections, TARGET_TOKENS - spent)
    omitted = layout.omissions(sections)
    ending = f"{LEFT_OUT} {', '.join(omitted)}." if omitted else ""
    return joined(header, layout.markdown(sections, level=2), diffs, ending)


def _goal(story: Story) -> list[Line]:
    """The first real request at length, then those that moved the work on."""
    requests = [(turn, turn.request) for turn in story.turns if turn.request]
    real = [pair for pair in requests if lines.is_substantial(pair[1])] or requests
    return [
        Line(f"Then: {prose.clip(request.text, 220)}", lines.importance(turn, number / len(real)))
        if number
        else Line(request.text, 100)
        for number, (turn, request) in enumerate(real)
    ]


def _done(story: Story) -> list[Line]:
    """How turns ended. Those that changed something come first, and the last is told later."""
    done = []
    for number, turn in enumerate(story.turns, 1):
        recency = number / len(story.turns)
        if turn.reply and number < len(story.turns):
            rank = lines.importance(turn, recency) + 2 * bool(turn.changes)
            done.append(Line(prose.clip(turn.reply.text, 240), rank))
        commits = [note for note in turn.notes if note.topic is Topic.COMMIT]
        done += [Line(note.text, 3.5 + 3 * recency + n / 1000) for n, note in enumerate(commits)]
    return done + [Line(f"Finished: {task.text}", 4) for task in story.tasks if task.closed]


def _test_state(story: Story) -> list[Line]:
    state = []
    for rank, topic in ((2, Topic.TEST), (1, Topic.CHECK)):
        runs = [number for number, note in enumerate(story.notes) if note.topic is topic]
        if runs:
            run, since = story.notes[runs[-1]], Story(story.notes[runs[-1] :]).files
            later = f" {prose.counted(len(since), 'file')} changed since." if since else ""
            state.append(Line(lines.verdict(run) + later, rank, run.message_id))
    return state


def _last_turn(session: Session, story: Story) -> list[Line]:
    """The last request, the last answer, and any calls since: the turn may be in progress."""
    messages = Message.objects.filter(session=session, recalled=False).order_by("-position")
    found = []
    if requests := story.on(Topic.REQUEST):
        asked = requests[-1]
        found.append(Line(f"Last request: {prose.clip(asked.text, 350)}", 3, asked.message_id))
    spoken = list(messages.filter(kind__in=(Kind.USER, Kind.ASSISTANT))[:1])
    if answer := messages.filter(kind=Kind.ASSISTANT).first():
        label = "Last answer" if spoken == [answer] else "Not answered yet. The answer before"
        found.append(Line(f"{label}: {prose.lead(answer.entry.text, 800)}", 2, answer.public_id))
    since = messages.filter(position__gt=spoken[0].position if spoken else -1)
    relative = path_shortener(session)
    steps = []
    for call in reversed(since.filter(kind=Kind.TOOL_CALL)[:LAST_STEPS]):
        if (tool := call.entry.tool) and not is_recall(tool, call.entry.arguments):
            is_path = tool.action in (Action.READ, Action.EDIT)
            target = relative(tool.target) if is_path else tool.target
            steps.append(prose.code(f"{tool.name} {target}", 90))
    return [*found, Line(f"Calls since: {', '.join(steps)}", 1)] if steps else found
