"""Codex's tool calls. A result is told twice: as it happened, and as the model saw it."""

import re
from abc import ABC

from backend.transcripts import diffs, tools
from backend.transcripts.base import Parser
from backend.transcripts.model import Action, Entry, FileTouch, Kind, Tool
from backend.transcripts.state import Call, remember
from backend.transcripts.values import (
    Json,
    integer,
    mapping,
    names,
    other_fields,
    string,
    text_of,
    unpacked,
)

MAX_RECENT_CALLS = 16
ITEM_FIELDS = names("""type id call_id name namespace arguments input output status role content
    summary action encrypted_content internal_chat_message_metadata_passthrough""")
_HEADER_STARTS = ("Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Script ")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_FAILURE = re.compile(
    r"\w+ (?:verification )?failed|aborted|failed |Script failed|unsupported call|execution error"
)


class CodexTools(Parser, ABC):
    def tool_call(self, key: str, item: Json) -> None:
        kind = string(item.get("type"))
        name = string(item.get("name")) or string(mapping(item.get("function")).get("name"))
        name = name or kind.removesuffix("_call")
        if (namespace := string(item.get("namespace"))).startswith("mcp"):
            name = f"{namespace.rstrip('_')}__{name}"
        arguments = unpacked(item.get("arguments", item.get("input", item.get("action"))))
        call_id = string(item.get("call_id")) or key
        entry = self.call(key, call_id, name, arguments, extra=other_fields(item, ITEM_FIELDS))
        call, notes = self.stream.calls.get(call_id), self.stream.notes
        if not call:
            return
        if kind in ("web_search_call", "image_generation_call"):
            # The provider runs these, and no result is recorded.
            entry.extra.pop("result", None)
            del self.stream.calls[call_id]
        elif name == "exec" and isinstance(arguments, str):
            entry.label, notes["script"], notes["nested"] = "script", call_id, 0
        elif name == "wait":
            call.recalled = notes.get("script_recalled", False)
        elif name == "write_stdin":
            process = str(mapping(arguments).get("session_id"))
            if started := notes.get("processes", {}).get(process):
                call.tool.target, call.recalled = started

    def tool_output(self, key: str, item: Json) -> None:
        """Reads what the model was shown."""
        call_id = string(item.get("call_id")) or next(reversed(self.stream.calls), key)
        shown = _shown(item.get("output", item.get("result", item.get("tools"))))
        header, text, exit_code = _unwrap(shown)
        failed = bool(exit_code or _FAILURE.match(header or shown))
        call = self.stream.calls.get(call_id)
        if not call:
            self.result(key, call_id, text, failed=failed, exit_code=exit_code)
            return
        result = self._result_of(call_id, call, text)
        result.failed, result.exit_code = failed, exit_code
        result.extra = other_fields(item, ITEM_FIELDS | {"tools", "result"})
        if call_id == self.stream.notes.get("script"):
            self._end_script(call, result, shown)
        else:
            if ended := call.result:
                result.text, result.files = ended.text or text, ended.files
                result.failed |= ended.failed
                result.exit_code = exit_code if ended.exit_code is None else ended.exit_code
            result.seen = None if shown == result.text else shown
        self.pair(result, call)
        running = _RUNNING.search(header)
        if running and call.tool.name != "write_stdin" and not call.result:
            processes = self.stream.notes.setdefault("processes", {})
            remember(processes, running[1], (call.tool.target, call.recalled), MAX_RECENT_CALLS)
            call.result = result  # Its end may be reported much later.
            self._forget_old_processes()
        else:
            del self.stream.calls[call_id]
        remember(self.stream.notes.setdefault("answered", {}), call_id, 1, MAX_RECENT_CALLS)

    def tool_end(self, kind: str, event: Json) -> None:
        """Reads what really happened, which in code mode is the only record of a call."""
        call_id = self.key_for(event.get("call_id") or event.get("id"))
        name, arguments, text, files = self._outcome(kind, event)
        call = self.stream.calls.get(call_id)
        if not call and call_id in self.stream.notes.get("answered", ()):
            return
        is_nested = call is None
        if call is None:
            self.stream.early_results.pop(call_id, None)
            self.call(f"{call_id}-{self.checksum()}", call_id, name, arguments, label="nested")
            call = self.stream.calls.pop(call_id)
        earlier = call.result
        result = self._result_of(call_id, call, text)
        result.files, result.exit_code = files, integer(event.get("exit_code"))
        outcome = mapping(event.get("result"))
        result.failed = bool(
            result.exit_code
            or event.get("status") in ("failed", "declined")
            or event.get("success") is False
            or "Err" in outcome
            or mapping(outcome.get("Ok", outcome)).get("isError")
        )
        if result.failed:
            result.files = []
        if kind == "mcp":
            call.tool = Tool(call.tool.name, Action.MCP, call.tool.target)
            call.recalled |= "backscroll" in name
        self.pair(result, call)
        if is_nested:
            result.label, result.seen = "nested", ""
            self._note_nested(result)
        elif earlier:
            result.seen, result.text = earlier.seen, text or earlier.text
            result.at, result.origin = earlier.at, earlier.origin
            del self.stream.calls[call_id]
        else:
            call.result = result

    def _result_of(self, call_id: str, call: Call, text: str) -> Entry:
        return self.add(f"{call.key}:result", Kind.TOOL_RESULT, text, call_id=call_id)

    def _forget_old_processes(self) -> None:
        waiting = [call_id for call_id, call in self.stream.calls.items() if _is_running(call)]
        for call_id in waiting[:-MAX_RECENT_CALLS]:
            del self.stream.calls[call_id]

    def _note_nested(self, result: Entry) -> None:
        notes = self.stream.notes
        if script := self.stream.calls.get(notes.get("script", "")):
            notes["nested"] += 1
            script.result = result if notes["nested"] == 1 else None
            script.recalled |= result.recalled
        notes["script_recalled"] = notes.get("script_recalled", False) or result.recalled

    def _end_script(self, script: Call, printout: Entry, shown: str) -> None:
        """What a script printed is counted once: for its only call, else for the script."""
        del self.stream.notes["script"]
        self.stream.notes["script_recalled"] = script.recalled
        printout.label, printout.seen = "script", shown
        if only_call := script.result:
            only_call.seen, printout.seen = shown, ""
            only_call.recalled |= script.recalled
            self.put(only_call)

    def _outcome(self, kind: str, event: Json) -> tuple[str, Json, str, list[FileTouch]]:
        streams = string(event.get("stdout")) + string(event.get("stderr"))
        if kind == "command":
            command = tools.command_line(event.get("command"))
            arguments = {"cmd": command, "workdir": diffs.resolve(string(event.get("cwd")))}
            return "exec_command", arguments, string(event.get("aggregated_output")) or streams, []
        if kind == "patch":
            changes = mapping(event.get("changes"))
            files = [t for path in changes for t in self._change(path, mapping(changes[path]))]
            return "apply_patch", {"paths": list(changes)}, streams, files
        invocation = mapping(event.get("invocation")) or event
        outcome = mapping(event.get("result"))
        outcome = mapping(outcome.get("Ok", outcome))
        content = outcome.get("content") or outcome.get("structuredContent") or outcome.get("Err")
        name = f"mcp__{string(invocation.get('server'))}__{string(invocation.get('tool'))}"
        text = text_of(content or event.get("error"))
        return name, mapping(invocation.get("arguments")), text, []

    def _change(self, name: str, change: Json) -> list[FileTouch]:
        path, content = diffs.resolve(name, self.stream.cwd), string(change.get("content"))
        if change.get("type") == "add":
            return [diffs.created(path, content)]
        if change.get("type") == "delete":
            return [FileTouch(path, "delete", diff=diffs.replacement(content, ""))]
        diff = string(change.get("unified_diff"))
        if moved := diffs.resolve(string(change.get("move_path")), self.stream.cwd):
            return [FileTouch(path, "delete"), diffs.edited(moved, diff)]
        return [diffs.edited(path, diff)]


def _is_running(call: Call) -> bool:
    return call.result is not None and call.result.seen is not None


def _shown(output: object) -> str:
    if isinstance(output, list) and output and text_of(output[0]).endswith("Output:\n"):
        return text_of(output[0]) + text_of(output[1:])
    return text_of(output)


def _unwrap(shown: str) -> tuple[str, str, int | None]:
    """Splits Codex's header from a command's own output, and finds the exit code."""
    if shown.startswith('{"output"'):
        fields = mapping(unpacked(shown))
        if isinstance(text := fields.get("output"), str):
            return "", text, integer(mapping(fields.get("metadata")).get("exit_code"))
    elif shown.startswith(_HEADER_STARTS):
        header, found, text = shown.partition("\nOutput:\n")
        if found:
            code = _EXIT_CODE.search(header)
            return header, text, int(code[1]) if code else None
    return "", shown, None
