"""One change to a file, told briefly: its diff, the request behind it and the reasoning."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import TypedDict

from backend.archive.models import Message, Session
from backend.archive.projects import relative_path, root_of
from backend.common.text import one_line, storable
from backend.search.models import PATH_MAX_CHARS, Touch
from backend.transcripts.model import Kind
from backend.transcripts.prompts import slash_request

DIFF_LINES = 8
LINE_CHARS = 140
SAID_CHARS = 300
# A request shorter than this, such as "go ahead", explains nothing without the one before.
_TELLING_CHARS = 30
_REQUESTS_JOINED = 3
# No column tells a slash command from other context, so this much is opened between two prompts.
_CONTEXT_READ = 500
_COMMAND_MAX_BYTES = 20_000


class Change(TypedDict):
    path: str
    how: str
    at: datetime
    message_id: str
    added: int
    removed: int
    diff: str  # Its first changed lines; or the command that made the change.


class Why(TypedDict):
    request: str | None
    reasoning: str | None


def changed_lines(touch: Touch) -> list[str]:
    """Each starts with + or -. The touch's message and session should be loaded."""
    folder = root_of(touch.session)
    diffs = (
        file.diff
        for file in touch.message.entry.files
        if relative_path(file.path, folder)[-PATH_MAX_CHARS:] == touch.path
    )
    return [
        line
        for diff in diffs
        for line in diff.splitlines()
        if line.startswith(("+", "-")) and not line.startswith(("+++ b/", "--- a/"))
    ]


def command_of(message: Message) -> str:
    return message.entry.tool.target if message.entry.tool else ""


def describe(touch: Touch, start: int = 0) -> Change:
    """The diff is shown from its changed line number `start`."""
    lines = changed_lines(touch)
    shown = [line[:LINE_CHARS] for line in lines[start:] if line[1:].strip()]
    cut = [f"… {len(shown) - DIFF_LINES} more lines"] if len(shown) > DIFF_LINES else []
    diff = "\n".join(shown[:DIFF_LINES] + cut)
    if touch.shell and not diff:
        diff = f"$ {one_line(command_of(touch.message), 2 * LINE_CHARS)}"
    added = sum(line.startswith("+") for line in lines)
    return Change(
        path=touch.path,
        how=touch.how,
        at=touch.at.replace(microsecond=0),
        message_id=touch.message.public_id,
        added=added,
        removed=len(lines) - added,
        diff=storable(diff),
    )


def why(session: Session, position: int) -> Why:
    """What was asked before that position, and the last thing said or thought since."""
    asked: dict[int, str] = {}
    for at, text in islice(_requests(session, position), _REQUESTS_JOINED):
        asked[at] = one_line(text, SAID_CHARS)
        if sum(map(len, asked.values())) >= _TELLING_CHARS:
            break
    reasoning = last_said(session, max(asked, default=-1), position)
    return Why(request=" → ".join(reversed(asked.values())) or None, reasoning=reasoning)


def _requests(session: Session, before: int) -> Iterator[tuple[int, str]]:
    """Prompts and slash commands with their positions, the latest first."""
    messages = Message.objects.filter(session=session, recalled=False).order_by("-position")
    context = messages.filter(kind=Kind.CONTEXT, size__lte=_COMMAND_MAX_BYTES)
    prompts = messages.filter(kind=Kind.USER, position__lt=before)[:_REQUESTS_JOINED]
    for prompt in (*prompts, None):
        after = prompt.position if prompt else -1
        for message in context.filter(position__gt=after, position__lt=before)[:_CONTEXT_READ]:
            if message.entry.label == "command" and (typed := slash_request(message.entry.text)):
                yield message.position, typed
        if prompt:
            yield prompt.position, prompt.entry.text
        before = after


def last_said(session: Session, after: int, before: int) -> str | None:
    between = Message.objects.filter(session=session, position__gt=after, position__lt=before)
    said = between.filter(kind__in=(Kind.ASSISTANT, Kind.REASONING), recalled=False)
    last = list(said.order_by("-position")[:2])
    # A thought and the remark that follows it belong together.
    together = [message for message in reversed(last) if message.position >= last[0].position - 1]
    return " ".join(one_line(m.entry.text, SAID_CHARS) for m in together).strip() or None
