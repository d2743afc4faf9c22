"""The normalized session: what every parser returns, and all that other layers read."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct


class Kind(StrEnum):
    USER = "user"  # Typed by a person; in a sub-agent, the task that it was given.
    ASSISTANT = "assistant"
    REASONING = "reasoning"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    CONTEXT = "context"  # Text that no person typed; `label` says what it is.
    COMPACTION = "compaction"  # A boundary; `text` is the client's own summary, if any.
    UNKNOWN = "unknown"  # A record that we do not understand, whole, in `extra`.


class Action(StrEnum):
    """What a tool does, whatever its client calls it."""

    READ = "read"
    EDIT = "edit"
    SHELL = "shell"
    SEARCH = "search"
    WEB = "web"
    AGENT = "agent"
    PLAN = "plan"
    ASK = "ask"
    MCP = "mcp"
    OTHER = "other"


class Tool(Struct, omit_defaults=True):
    name: str
    action: Action
    target: str = ""  # The command, path, pattern or URL.


class FileTouch(Struct, omit_defaults=True):
    path: str  # Absolute where the working folder is known, with forward slashes.
    how: Literal["read", "edit", "create", "delete"]
    start_line: int | None = None
    end_line: int | None = None
    diff: str = ""  # Unified hunks.
    shell: bool = False  # Inferred from a command line.


class Origin(Struct, array_like=True, frozen=True):
    """Where a record lies among a session's originals."""

    stream_id: int
    number: int  # Counted from 0 within the stream.


class Entry(Struct, omit_defaults=True):
    key: str  # Unique in the session: the native id, else position and checksum; then the block.
    kind: Kind
    text: str = ""
    at: datetime | None = None
    origin: Origin | None = None
    label: str = ""
    model: str = ""
    agent: str = ""  # Set where a client writes a sub-agent's records into its parent's file.
    call_id: str = ""  # Pairs a call with its result, in whichever order they arrive.
    tool: Tool | None = None  # On both the call and its result.
    arguments: Any = None
    failed: bool = False
    exit_code: int | None = None
    files: list[FileTouch] = []  # On the result; on the call only where no result is recorded.
    seen: str | None = None  # What the model was shown, where that is not `text`.
    recalled: bool = False  # It came from Backscroll, so it may be another session's text.
    copied: bool = False  # History that a fork or a resume repeated.
    fingerprint: str = ""  # A native id that is the same in every file that repeats the entry.
    extra: dict[str, Any] = {}  # Native fields that have no place above.


class Usage(Struct, omit_defaults=True):
    """One reply of the model. Input excludes cached tokens; output includes reasoning."""

    key: str
    model: str = ""
    at: datetime | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_hour_tokens: int = 0  # The part of the writes that was kept for an hour.
    entry_key: str = ""  # The reply's first entry.
    total: bool = False  # A client's sum over many replies, which says nothing of context size.
    copied: bool = False
    fingerprint: str = ""


class Facts(Struct, omit_defaults=True):
    """What is known of the session as a whole, so far."""

    title: str = ""  # The client's own, else the first real request.
    cwd: str = ""
    repository_root: str = ""
    remote: str = ""
    branch: str = ""
    model: str = ""
    client_version: str = ""
    context_window: int | None = None
    started_at: datetime | None = None
    last_at: datetime | None = None
    ended: bool = False  # The client said so, and nothing has been added since.
    compactions_announced: int = 0  # PreCompact events.
    spawned_by: str = ""  # In a sub-agent: the parent's call id.
    forked_from: str = ""  # A source id.
    inherits_before: int | None = None  # A fork that copies nothing: the parent's record number.
    bad_records: int = 0
    unknown_records: dict[str, int] = {}  # By type.
    extra: dict[str, Any] = {}


class Records(Struct):
    """Consecutive records of one stream. A `whole` stream has a single record."""

    stream: str  # "transcript", "hooks", "store", or "side/" and a file's name.
    stream_id: int  # Differs for each device and generation.
    first_number: int
    items: Sequence[bytes]


class Parsed(Struct):
    """Applied in this order: retractions, then upserts by key. New entries go at the end."""

    state: bytes  # Opaque, and no larger on the thousandth turn than on the tenth.
    facts: Facts
    entries: list[Entry] = []
    usage: list[Usage] = []
    retracted: list[str] = []
    retracted_usage: list[str] = []
