"""Reads a result from a client's payload, as the model would see it, and phrases its stand-in."""

from hooks_installer.compression import SPILL_NOTICES, Result, live_kind, written_text
from hooks_installer.compression.result import split_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

# With any of these, Claude Code shows the model something other than the command's output.
_NOT_PLAIN_OUTPUT = ("persistedOutputPath", "isImage", "interrupted", "backgroundTaskId")


def result_in(client: str, payload: "Json") -> Result | None:
    kind = live_kind(client, str(payload.get("tool_name") or payload.get("toolName")))
    arguments = payload.get("tool_input") or payload.get("toolArgs")
    named = arguments if isinstance(arguments, dict) else {}
    target = str(named.get("command") or named.get("file_path") or named.get("path") or "")
    if kind is None:
        return None
    if kind == "edit":
        return Result(kind, target, "", written=written_text(arguments))
    if client == "claude-code":
        text = _claude_text(kind, payload.get("tool_response"))
        return Result(kind, target, text, renumbered=kind == "read")
    outcome = payload["toolResult"]
    text = outcome["textResultForLlm"]
    if outcome.get("resultType") != "success" or text.startswith(SPILL_NOTICES):
        return None
    status = text[-80:].partition("exit code ")[2]
    first_line = (named.get("view_range") or [1])[0]
    failed = kind == "shell" and status[:1] not in ("", "0")
    return Result(kind, target, text, failed=failed, first_line=first_line)


def reply_with(client: str, payload: "Json", kind: str, text: str) -> "Json":
    """It replaces the result alone: never the command, and never a permission."""
    if client == "copilot-cli":
        return {"modifiedResult": payload["toolResult"] | {"textResultForLlm": text}}
    output = _claude_output(kind, payload["tool_response"], text)
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}


def _claude_text(kind: str, response: "Any") -> str:
    if isinstance(response, list):
        is_one_text = len(response) == 1 and response[0].get("type") == "text"
        return str(response[0]["text"]) if is_one_text else ""
    if not isinstance(response, dict):
        return ""
    if kind == "read" and response.get("type") == "text":
        file = response["file"]
        lines = enumerate(file["content"].split("\n"), file.get("startLine", 1))
        return "\n".join(f"{number}\t{line}" for number, line in lines)
    if kind == "shell" and not any(map(response.get, _NOT_PLAIN_OUTPUT)):
        streams = (
            response.get("stdout", "").lstrip("\n").rstrip(),
            response.get("stderr", "").strip(),
        )
        return "\n".join(filter(None, streams))
    return str(response.get("content", "")) if response.get("mode") == "content" else ""


def _claude_output(kind: str, response: "Any", text: str) -> "Any":
    """Claude Code ignores a replacement that lacks the shape of the tool's own response."""
    if kind == "shell":
        return response | {"stdout": text, "stderr": ""}
    if kind == "search":
        return response | {"content": text, "numLines": text.count("\n") + 1}
    if kind == "read":
        lines = [split_number(line) for line in text.split("\n")]
        content = "\n".join(body for _, body in lines)
        shown = {"content": content, "startLine": lines[0][0], "numLines": len(lines)}
        return response | {"file": response["file"] | shown}
    return [{"type": "text", "text": text}]
