"""What the drivers of the real assistants share."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from tests.e2e.support.isolated import require_isolation
from tests.e2e.support.prepare import executable
from tests.support.scripted_model import Request, ScriptedModel

MCP_SERVER = "backscroll"
# A busy machine can take longer to start the MCP server than the assistants wait by default.
MCP_PATIENCE_SECONDS = 120
SUMMARY = "Some work was done on the calculator."
COMPACTION_PROMPT = re.compile(
    "create a detailed summary of|detailed summary of the conversation"
    "|context checkpoint compaction|<state_snapshot>",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Turn:
    """One run of an assistant. `side_requests` are for titles and compaction."""

    session_id: str
    requests: list[Request] = field(repr=False)
    side_requests: list[Request] = field(repr=False)
    stdout: str = field(repr=False)
    stderr: str = field(repr=False)

    @property
    def text(self):
        """All that the model saw in the conversation."""
        return "\n".join(request.text for request in self.requests)

    @property
    def tool_results(self):
        """The results of this turn's calls, as the model saw them."""
        earlier = len(self.requests[0].tool_results)
        return self.requests[-1].tool_results[earlier:]


class Assistant(ABC):
    program: str
    folder_name: str

    def __init__(self, laptop):
        require_isolation()
        self.laptop = laptop
        self.folder = laptop.home / self.folder_name
        self.folder.mkdir(exist_ok=True)
        self.executable = laptop.bin / self.program
        if not self.executable.exists():
            self.executable.symlink_to(executable(self.program))

    def ask(self, prompt, replies=(), resume=None, *, options=(), input_tokens=1000):
        """Runs one headless turn. Once `replies` are spent, the model says "Done.".

        `options` go on the command line. `input_tokens` is the usage that the model reports.
        """
        with scripted_model(replies, input_tokens=input_tokens) as model:
            session_id, result = self._run_turn(model.url, prompt, resume, options)
        assert model.requests and not model.replies, (
            f"{self.program} stopped after {len(model.requests)} requests, with "
            f"{len(model.replies)} replies unspent:\n{result.stdout}\n{result.stderr}"
        )
        return Turn(session_id, model.requests, model.side_requests, result.stdout, result.stderr)

    def compact(self, session_id, summary=SUMMARY):
        """Has the assistant replace a session's context with `summary`."""
        with scripted_model(summary=summary) as model:
            self._compact(model.url, session_id)
        assert any(map(_asks_for_summary, model.side_requests)), f"{self.program} did not compact."

    def trust_hooks(self):  # noqa: B027
        """Approves the installed hooks, as a user would. Only Codex asks for that."""

    @abstractmethod
    def shell(self, command):
        """The call that runs a shell command and waits for it."""

    @abstractmethod
    def read(self, path):
        """The call that reads a file; `path` may be relative to the repository."""

    @abstractmethod
    def edit(self, path, old, new):
        """The call that replaces whole lines (Codex can do no less) in a file already read."""

    @abstractmethod
    def mcp(self, tool, /, **arguments):
        """The call to one of Backscroll's MCP tools."""

    @abstractmethod
    def _run_turn(self, model_url, prompt, resume, options):
        """Returns the session's id and the finished process."""

    def _compact(self, model_url, session_id):
        self._run_turn(model_url, "/compact", session_id, ())

    def _absolute(self, path):
        return str(self.laptop.repo / path)


def scripted_model(replies=(), *, summary=SUMMARY, **options):
    """A model that answers an assistant's housekeeping without spending `replies`."""

    def aside(request):
        if _asks_for_summary(request):
            return f"<summary>{summary}</summary>"
        return None if _is_conversation(request.body) else '{"title": "Calculator work"}'

    return ScriptedModel(replies, aside=aside, **options)


def _asks_for_summary(request):
    return COMPACTION_PROMPT.search(request.prompt)


def _is_conversation(body):
    if "input" in body:
        # Codex's code mode lists no tools here, but only its side requests ask for a format.
        return not (body.get("text") or {}).get("format")
    return any(tool != {"functionDeclarations": []} for tool in body.get("tools") or [])


def update_json(path, settings):
    """Sets top-level keys, keeping whatever else an installer wrote."""
    existing = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(existing | settings, indent=2) + "\n")
