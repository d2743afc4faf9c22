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

TARGET_TOKENS = 2100
# Diffs that a caller asks for beyond this come on top, and squeeze nothing else out.
DIFF_SHARE_TOKENS = 450
LAST_STEPS = 3
REPLIES_READ = 50
LISTED = 5
CHARS_A_DIFF_LINE = 24
NOTHING = "None recorded."


def handoff(session: Session, max_diff_lines: int = DEFAULT_LINES) -> str:
    """The caller has checked access. It never calls a model, so it is quick and always there."""
    material = Material(session)
    story = material.story
    branch = "".join(note.subject for note in story.on(Topic.BRANCH)[-1:])
    header, diffs = (
        material.header("Handoff", branch),
        material.diffs(max_diff_lines, CHARS_A_DIFF_LINE),
    )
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
    real = [
        turn
        for turn in story.turns
        if lines.is_substantial(turn.request) or (turn.request and turn.answers and turn.changes)
    ] or [turn for turn in story.turns if turn.request]
    return [
        Line(f"Then: {lines.asked(turn, 200)}", lines.importance(turn, number / len(real)))
        if number
        else Line(lines.asked(turn, 600), 100)
        for number, turn in enumerate(real)
        if not number or turn is not story.turns[-1]
    ]


def _done(story: Story) -> list[Line]:
    """How turns ended, those that changed something first. The last is told further down."""
    done = [
        Line(prose.clip(reply.text, 230), lines.importance(turn, number / len(story.turns)))
        for number, turn in enumerate(story.turns[:-1], 1)
        if (reply := turn.reply)
    ]
    if finished := [prose.clip(task.text, 60) for task in story.tasks if task.closed]:
        more = f" and {len(finished) - LISTED} before" if len(finished) > LISTED else ""
        done.append(Line(f"Tasks finished: {'; '.join(finished[-LISTED:])}{more}", 90))
    if commits := [prose.clip(note.text, 75) for note in story.on(Topic.COMMIT)]:
        more = f" and {len(commits) - LISTED} before" if len(commits) > LISTED else ""
        done.append(Line(f"Commits: {'; '.join(commits[-LISTED:])}{more}", 91))
    return done


def _test_state(story: Story) -> list[Line]:
    state = []
    for rank, topic in ((2, Topic.TEST), (1, Topic.CHECK)):
        runs = [number for number, note in enumerate(story.notes) if note.topic is topic]
        if runs:
            run, files = story.notes[runs[-1]], Story(story.notes[runs[-1] :]).files
            since = lines.file_names(file.path for file in files)
            later = f" Changed since: {since}." if since else ""
            state.append(Line(lines.verdict(run) + later, rank, run.message_id))
    return state


def _last_turn(session: Session, story: Story) -> list[Line]:
    """The last request, the last real answer, and what came after: the turn may be in progress."""
    found = []
    if story.turns and (request := story.turns[-1].request):
        asked = lines.asked(story.turns[-1], 350)
        found.append(Line(f"Last request: {asked}", 4, request.message_id))
    messages = Message.objects.filter(session=session, recalled=False).order_by("-position")
    replies = [note.message_id for note in story.on(Topic.REPLY)[-1:]]
    newest = messages.filter(kind=Kind.ASSISTANT)[:REPLIES_READ]
    if answer := next((message for message in newest if message.public_id in replies), None):
        label = "Last answer" if story.turns[-1].reply else "Not answered yet. The answer before"
        found.append(Line(f"{label}: {prose.lead(answer.entry.text, 700)}", 3, answer.public_id))
        messages = messages.filter(position__gt=answer.position)
    said = story.on(Topic.REQUEST, Topic.REPLY, Topic.STEP)
    if said and said[-1].topic is Topic.STEP:
        found.append(Line(f"In progress: {prose.clip(said[-1].text, 250)}", 2))
    relative, steps = path_shortener(session), []
    calls = messages.filter(kind=Kind.TOOL_CALL).exclude(action=Action.PLAN)
    for call in reversed(calls[:LAST_STEPS]):
        if (tool := call.entry.tool) and not is_recall(tool, call.entry.arguments):
            is_path = tool.action in (Action.READ, Action.EDIT)
            target = relative(tool.target) if is_path else tool.target
            steps.append(prose.code(f"{tool.name} {target}", 70))
    return [*found, Line(f"Last calls: {', '.join(steps)}", 1)] if steps else found
