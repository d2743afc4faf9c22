"""Reads one request of VS Code's chat store as a list of steps."""

from dataclasses import dataclass
from typing import Any

from backend.transcripts.model import Kind
from backend.transcripts.values import (
    Json,
    first_string,
    integer,
    mapping,
    mappings,
    names,
    sequence,
    string,
    text_of,
    unpacked,
)

_DISPLAY_ONLY = names("""prepareToolInvocation undoStop codeblockUri progressMessage progressTask
    progressTaskSerialized mcpServersStarting command confirmation elicitation warning
    elicitationSerialized""")


@dataclass(slots=True)
class Step:
    kind: Kind
    text: str = ""
    name: str = ""
    call_id: str = ""
    arguments: Any = None
    output: str | None = None
    failed: bool = False
    exit_code: int | None = None


def call_id_of(native_id: object) -> str:
    """VS Code adds a suffix to the model's id in some places and not in others."""
    return string(native_id).partition("__vscode-")[0]


def steps(request: Json) -> list[Step]:
    """The parts give the order and the words; the rounds, once written, give the true calls."""
    metadata = mapping(mapping(request.get("result")).get("metadata"))
    rounds, results = mappings(metadata.get("toolCallRounds")), metadata.get("toolCallResults")
    calls = [_recorded(c, mapping(results)) for r in rounds for c in mappings(r.get("toolCalls"))]
    unplaced = calls[::-1]
    found: list[Step] = []
    for part in _latest_parts(request.get("response")):
        kind = string(part.get("kind"))
        if kind == "toolInvocationSerialized":
            step = _displayed(part)
            if unplaced:
                recorded = unplaced.pop()
                if recorded.name == "run_in_terminal":
                    recorded.exit_code = step.exit_code
                found.append(recorded)
            elif not calls:
                found.append(step)
        elif kind in ("textEditGroup", "notebookEditGroup"):
            if not calls:
                edits = [e for group in sequence(part.get("edits")) for e in mappings(group)]
                code = "\n".join(string(edit.get("text")) for edit in edits)
                arguments = {"filePath": _path(part.get("uri")), "code": code}
                found.append(Step(Kind.TOOL_CALL, name="edit_file", arguments=arguments))
        elif kind == "thinking":
            _append(found, Kind.REASONING, text_of(part.get("value")))
        elif kind == "inlineReference":
            reference = mapping(part.get("inlineReference"))
            name = string(part.get("name")) or string(reference.get("name"))
            name = name or _path(reference.get("uri", reference)).rpartition("/")[2]
            _append(found, Kind.ASSISTANT, name)
        elif kind in ("", "markdownContent", "markdownVuln"):
            _append(found, Kind.ASSISTANT, string(mapping(part.get("content", part)).get("value")))
        elif kind not in _DISPLAY_ONLY:
            found.append(Step(Kind.UNKNOWN, name=f"part/{kind}", arguments=part))
    found += reversed(unplaced)
    # An edit is drawn inside an empty code fence.
    found = [s for s in found if s.kind is not Kind.ASSISTANT or s.text.strip("` \n")]
    if not any(step.kind is Kind.ASSISTANT for step in found):
        _append(found, Kind.ASSISTANT, "\n".join(string(r.get("response")) for r in rounds).strip())
    return found


def _latest_parts(response: object) -> list[Json]:
    """A call's part is repeated as it progresses, and some tools call hidden ones."""
    parts: dict[str | int, Json] = {}
    for index, part in enumerate(mappings(response)):
        if not string(part.get("toolId")).endswith("_internal"):
            parts[string(part.get("toolCallId")) or index] = part
    return list(parts.values())


def _append(found: list[Step], kind: Kind, text: str) -> None:
    if found and found[-1].kind is kind:
        found[-1].text += text
    elif text:
        found.append(Step(kind, text))


def _path(uri: object) -> str:
    return string(uri) or first_string(mapping(uri), "path", "fsPath")


def _recorded(call: Json, results: Json) -> Step:
    step = Step(Kind.TOOL_CALL, name=string(call.get("name")), call_id=call_id_of(call.get("id")))
    step.arguments = unpacked(call.get("arguments"))
    if result := mapping(results.get(string(call.get("id")))):
        step.output = "\n".join(_leaves(c.get("value")) for c in mappings(result.get("content")))
        step.failed = step.output.startswith("ERROR")
    return step


def _displayed(part: Json) -> Step:
    details, specific = mapping(part.get("resultDetails")), mapping(part.get("toolSpecificData"))
    step = Step(Kind.TOOL_CALL, name=string(part.get("toolId")))
    step.call_id, step.failed = call_id_of(part.get("toolCallId")), details.get("isError") is True
    step.arguments = unpacked(details.get("input", specific.get("rawInput")))
    command = string(mapping(specific.get("commandLine")).get("original"))
    if command := command or string(specific.get("command")):
        step.arguments = {"command": command}
        step.exit_code = integer(mapping(specific.get("terminalCommandState")).get("exitCode"))
        step.output = string(mapping(specific.get("terminalCommandOutput")).get("text")) or None
    elif uris := mapping(mapping(part.get("invocationMessage")).get("uris")):
        step.arguments = step.arguments or {"filePath": _path(next(iter(uris.values())))}
    if outputs := mappings(details.get("output")):
        step.output = "\n".join(
            "[image]" if output.get("isText") is False else string(output.get("value"))
            for output in outputs
        )
    return step


def _leaves(value: object) -> str:
    """The text of a rendered prompt tree."""
    if not isinstance(value, dict):
        return string(value)
    children = sequence(value.get("children")) or [value.get("node")]
    return string(value.get("text")) + "".join(map(_leaves, children))
