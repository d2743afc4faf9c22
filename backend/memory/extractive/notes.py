"""Notes: the little that a summary needs of each entry. Those of two runs of entries just join."""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum

from msgspec import Struct

from backend.memory.extractive import commands, plans, prose
from backend.memory.extractive.remarks import ending_of, remarks
from backend.transcripts.model import Action, Entry, FileTouch, Kind
from backend.transcripts.prompts import slash_request
from backend.transcripts.values import mapping, string

REQUEST_MAX_CHARS = 700
REPLY_MAX_CHARS = 450
RECAP_MAX_CHARS = 700
FILES_A_CALL = 200

_REFUSED = re.compile(r"The user doesn't want to|The user rejected|.{0,40}(?:rejected|aborted) by")
_UNFINISHED = re.compile(r"Process running with session|Command running in background")
_ANSWER = re.compile(r'"([^"]{1,1000})"="([^"]{1,1000})"')
_RECAP_PART = re.compile(
    r"^[#* ]*(?:\d+\. )?[* ]*(Primary Request and Intent|Current Work|Pending Tasks)[*: ]*$"
    r"((?:\n(?![#* ]*\d+\. [* ]*[A-Z][\w ]{5,40}[*:]+ *$|#).*)*)",
    re.MULTILINE,
)
_RECAP_PREAMBLE = re.compile(r"\A(?:This session is being|Another language model).*\s*(?:\w+:\n)?")
_TAG = re.compile(r"</?[a-z_]{1,30}>")


class Topic(StrEnum):
    REQUEST = "request"
    REPLY = "reply"
    STEP = "step"  # A reply that only says what comes next.
    DECISION = "decision"
    CAUSE = "cause"
    SETBACK = "setback"
    OPEN = "open"
    RECAP = "recap"  # From the client's own compaction summary.
    FILE = "file"
    TEST = "test"
    CHECK = "check"
    COMMAND = "command"
    COMMIT = "commit"
    BRANCH = "branch"
    NEW_PLAN = "new_plan"
    TASK = "task"


class Note(Struct, omit_defaults=True):
    topic: Topic
    text: str = ""  # One line of Markdown.
    subject: str = ""  # A path, a command, a task's number, or the offer that ends a reply.
    message_id: str = ""
    weight: int = 0
    failed: bool = False
    closed: bool = False
    added: int = 0
    removed: int = 0


def notes_on(entry: Entry, message_id: str, relative: Callable[[str], str]) -> list[Note]:
    """`relative` shortens a path. Recalled text gives none: it may be another session's."""
    notes = [] if entry.recalled else list(_notes(entry, relative))
    for note in notes:
        note.message_id = message_id
    return notes


def _notes(entry: Entry, relative: Callable[[str], str]) -> Iterator[Note]:
    if entry.kind is Kind.USER:
        yield from _said(entry.text, by_user=True)
    elif entry.kind is Kind.ASSISTANT:
        yield from _said(entry.text, by_user=False)
    elif entry.kind is Kind.COMPACTION:
        yield from _recap(entry.text)
    elif entry.kind is Kind.CONTEXT and entry.label == "command":
        if request := slash_request(entry.text[: prose.READ_MAX_CHARS]):
            yield from _said(request, by_user=True)
    elif entry.tool is not None:
        if not entry.failed:
            changes = [touch for touch in entry.files if touch.how != "read"][:FILES_A_CALL]
            yield from (_file(touch, relative) for touch in changes)
        if entry.kind is Kind.TOOL_RESULT:
            yield from _result(entry, entry.tool.action, relative(entry.tool.target[:1000]))
        elif entry.tool.action is Action.PLAN:
            yield from _plan(entry)


def _said(text: str, *, by_user: bool) -> Iterator[Note]:
    if line := prose.lead(text, REQUEST_MAX_CHARS if by_user else REPLY_MAX_CHARS):
        announces, offer = (False, "") if by_user else ending_of(text)
        topic = Topic.REQUEST if by_user else Topic.STEP if announces else Topic.REPLY
        yield Note(topic, line, offer)
    for remark, sentence, weight in remarks(text, by_user=by_user):
        yield Note(Topic(remark), sentence, "user" if by_user else "", weight=weight)


def _recap(text: str) -> Iterator[Note]:
    """Claude Code's summaries have known parts; of any other, the start."""
    parts = dict(_RECAP_PART.findall(text[:100_000])) or {"": _RECAP_PREAMBLE.sub("", text)}
    for title, part in parts.items():
        if line := prose.lead(_TAG.sub("", part), RECAP_MAX_CHARS):
            yield Note(Topic.RECAP, line, title.capitalize())


def _file(touch: FileTouch, relative: Callable[[str], str]) -> Note:
    diff = f"\n{touch.diff}"
    added, removed = diff.count("\n+"), diff.count("\n-")
    return Note(Topic.FILE, touch.how, relative(touch.path)[-300:], added=added, removed=removed)


def _result(entry: Entry, action: Action, target: str) -> Iterator[Note]:
    assert entry.tool is not None
    if entry.failed and _REFUSED.match(entry.text):
        said = entry.text.partition("the user said:")[2].partition("\n\nNote: ")[0]
        what = prose.code(f"{entry.tool.name} {target}", 70)
        why = f": {prose.lead(said, 200)}" if said.strip() else "."
        yield Note(Topic.SETBACK, f"The user declined {what}{why}", weight=3 if said else 0)
    elif action is Action.SHELL:
        yield from _run(entry, entry.tool.target)
    elif action is Action.ASK and not entry.failed:
        for question, answer in _ANSWER.findall(entry.text[: prose.READ_MAX_CHARS]):
            line = f"{prose.lead(question, 140)} The user answered: {prose.lead(answer, 160)}"
            yield Note(Topic.DECISION, line, weight=4)
    elif action is Action.PLAN and (task := plans.created_task(entry.text)):
        yield Note(Topic.TASK, prose.lead(task[1], 160), task[0])


def _run(entry: Entry, command: str) -> Iterator[Note]:
    purpose = commands.purpose_of(command)
    if purpose is None or (
        entry.exit_code is None and _UNFINISHED.search((entry.seen or entry.text)[:200])
    ):
        return
    output = commands.ends_of(entry.text)
    made = commands.commits(output) if "commit" in command else []
    if "git" in command and (branch := commands.branch(output)):
        yield Note(Topic.BRANCH, subject=branch)
    for digest, subject in made:
        yield Note(Topic.COMMIT, f"`{digest[:8]}` {prose.lead(subject, 120)}")
    topic = Topic.TEST if purpose.is_test else Topic.CHECK if purpose.is_check else Topic.COMMAND
    failed = entry.failed or (topic is not Topic.COMMAND and commands.reports_failure(output))
    if failed or not made or topic is not Topic.COMMAND:
        said = commands.outcome(output, failed=failed, tally_only=topic is not Topic.COMMAND)
        said = prose.code(said, 200 if failed else 90)
        yield Note(topic, said, purpose.line, failed=failed)


def _plan(call: Entry) -> Iterator[Note]:
    if (tasks := plans.whole_list(call.arguments)) is not None:
        yield Note(Topic.NEW_PLAN)
        for number, (text, closed) in enumerate(tasks):
            yield Note(Topic.TASK, prose.lead(text, 160), str(number), closed=closed)
    elif update := plans.updated_task(call.arguments):
        yield Note(Topic.TASK, "", update[0], closed=update[1])
    elif plan := string(mapping(call.arguments).get("plan")):
        yield Note(Topic.DECISION, f"Proposed plan: {prose.lead(plan, 300)}", weight=4)
