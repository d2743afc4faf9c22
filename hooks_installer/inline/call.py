"""One run of a hook, in words that are the same for every assistant."""

import os
import time
from _json import encode_basestring_ascii, make_encoder, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

START = "start"
PROMPT = "prompt"
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
RESPONSE = "response"
COMPACT = "compact"
AGENT_END = "agent_end"
TURN_END = "turn_end"
END = "end"
OTHER = "other"

_EVENTS = {
    START: "sessionstart",
    PROMPT: "userpromptsubmit userpromptsubmitted beforesubmitprompt beforeagent",
    BEFORE_TOOL: "pretooluse beforetool",
    AFTER_TOOL: "posttooluse posttoolusefailure aftertool",
    RESPONSE: "afteragentresponse",
    COMPACT: "precompact precompress",
    AGENT_END: "subagentstop",
    TURN_END: "stop agentstop afteragent",
    END: "sessionend",
}
_MOMENTS = {event: moment for moment, events in _EVENTS.items() for event in events.split()}
# Their transcripts hold no tool results, and may be switched off, so their events are content.
EDITORS = ("cursor", "vscode-copilot")
_SPILL_NOTICE = "Output too large"


def moment_of(event: str) -> str:
    return _MOMENTS.get(event.lower(), OTHER)


class HookCall:
    def __init__(self, registered_for: str, event: str, payload: "bytes | dict[str, Any]") -> None:
        self.at = time.time()
        self.event = event
        self.payload = parse_json(payload) if isinstance(payload, bytes) else payload
        self.moment = moment_of(event)
        if event == "PreCompress" and self.text("trigger") == "auto":
            self.moment = OTHER  # Gemini CLI sends it before every model call.
        self.transcript_path = os.path.expanduser(self.text("transcript_path", "transcriptPath"))
        self.registered_for = registered_for
        self.client = self._sender()
        # Inside a sub-agent, Copilot CLI gives the agent's id as the session's.
        self.source_id = self.text("conversation_id", "parentAgentId", "session_id", "sessionId")
        self.agent_id = self.text("agent_id", "agentId")
        self.folders = self._folders()
        self.cwd = self.folders[0] if self.folders else ""
        self.reply: dict[str, Any] = {}
        self.contexts: list[str] = []
        self.notices: list[str] = []
        self.records: list[tuple[str, dict[str, Any]]] = []
        self.deferred: list[Callable[[], object]] = []

    def add_context(self, text: str) -> None:
        """Show the model some text, if this client allows it at this moment."""
        self.contexts.append(text)

    def record(self, event: str, payload: "dict[str, Any]") -> None:
        """Add a line to the session's `hooks` stream, once the assistant has been answered."""
        self.records.append((event, payload))

    def later(self, action: "Callable[[], object]") -> None:
        """Run something once the assistant has been answered, and before capture."""
        self.deferred.append(action)

    def text(self, *names: str) -> str:
        """The first of these fields of the payload that holds text."""
        values = (self.payload.get(name) for name in names)
        return next((value for value in values if value and isinstance(value, str)), "")

    @property
    def is_borrowed(self) -> bool:
        """One assistant is running a hook that was registered for another."""
        return self.client != self.registered_for

    @property
    def is_kept(self) -> bool:
        """The event itself goes into the `hooks` stream."""
        if not self.event:
            return False
        if self.client in EDITORS:
            return self.moment not in (BEFORE_TOOL, OTHER)
        return self.moment in (START, COMPACT, END) and not self.is_borrowed

    @property
    def is_routine(self) -> bool:
        """It carries nothing that the next call of its kind will not also find on disk."""
        carries_more = self.records or self.deferred or self.agent_id or self.spilled_path()
        return not (self.is_kept or carries_more)

    @property
    def wants_capture(self) -> bool:
        return self.moment != BEFORE_TOOL or not self.is_routine

    def vanishing_paths(self) -> list[str]:
        paths = (self.transcript_path, self.text("agent_transcript_path"), self.spilled_path())
        return [path for path in paths if path]

    def spilled_path(self) -> str:
        """Where Copilot CLI put a long result, in a file that it deletes at exit."""
        result = self.payload.get("toolResult")
        notice = result.get("textResultForLlm") if isinstance(result, dict) else None
        if not (isinstance(notice, str) and notice.startswith(_SPILL_NOTICE)):
            return ""
        path = notice.partition("\n")[0].partition("Saved to: ")[2].strip()
        # A tool can print such a notice itself, to have any file uploaded.
        is_spill = "-copilot-tool-output-" in os.path.basename(path) and not os.path.islink(path)
        return path if is_spill else ""

    def _sender(self) -> str:
        path = self.transcript_path.lower()
        if "cursor_version" in self.payload:
            return "cursor"
        if "github.copilot-chat" in path:
            return "vscode-copilot"
        if self.registered_for in ("claude-code", "vscode-copilot"):
            # Copilot's variable alone proves nothing: what it starts inherits it.
            is_copilot = "session-state" in path if path else os.environ.get("COPILOT_CLI") == "1"
            if is_copilot:
                return "copilot-cli"
        return self.registered_for

    def _folders(self) -> list[str]:
        roots = self.payload.get("workspace_roots")
        named = [*(roots if isinstance(roots, list) else ()), self.text("cwd")]
        folders = [_native(folder) for folder in named if folder and isinstance(folder, str)]
        if folders:
            return folders
        # Cursor runs hooks in its own folder.
        fallback = os.environ.get("CURSOR_PROJECT_DIR") if self.client == "cursor" else os.getcwd()
        return [fallback] if fallback else []


def _native(path: str) -> str:
    """Editors write a Windows folder as /c:/src."""
    return path[1:] if path[:1] == "/" and path[2:3] == ":" else path


class _JsonOptions:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def parse_json(payload: bytes) -> "dict[str, Any]":
    """Calls the scanner behind `json.loads`: importing `json` would double the hook's time."""
    text = payload.decode(errors="replace").lstrip("\ufeff \t\r\n")
    try:
        value, _ = make_scanner(_JsonOptions)(text, 0)  # type: ignore[arg-type]
    except Exception:  # Which error a bad text gives depends on whether `json` is loaded.
        return {}
    return value if isinstance(value, dict) else {}


def as_json(value: "dict[str, Any]") -> str:
    """Calls the encoder behind `json.dumps`, for the same reason."""
    encode = make_encoder(None, str, encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0))
