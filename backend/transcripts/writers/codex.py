"""Writes a Codex rollout, with plain function calls."""

import shlex
from typing import Any, Self

from backend.common import jsonio
from backend.transcripts.diffs import lines_of
from backend.transcripts.writers.base import Transcript


class CodexTranscript(Transcript):
    client = "codex"
    default_model = "gpt-5.5"

    def user(self, text: str) -> Self:
        self._row("turn_context", cwd=self.cwd, model=self.model)
        return self._item("message", role="user", content=[{"type": "input_text", "text": text}])

    def assistant(
        self,
        text: str,
        input_tokens: int = 100,
        output_tokens: int = 20,
        cache_read: int = 0,
        cache_write: int = 0,
    ) -> Self:
        self._item("message", role="assistant", content=[{"type": "output_text", "text": text}])
        usage = {
            "input_tokens": input_tokens + cache_read + cache_write,
            "cached_input_tokens": cache_read,
            "cache_write_input_tokens": cache_write,
            "output_tokens": output_tokens,
        }
        response_id = f"resp_{self._new_id()}"
        return self._row(
            "token_usage_record", response_id=response_id, model=self.model, usage=usage
        )

    def thinking(self, text: str) -> Self:
        return self._item("reasoning", summary=[{"type": "summary_text", "text": text}])

    def tool(self, name: str, arguments: dict[str, Any], result: str) -> Self:
        call_id, written = f"call_{self._new_id()}", jsonio.dumps(arguments).decode()
        self._item("function_call", name=name, arguments=written, call_id=call_id)
        return self._item("function_call_output", call_id=call_id, output=result)

    def shell(self, command: str, output: str, exit_code: int = 0) -> Self:
        header = f"Wall time: 0.1 seconds\nProcess exited with code {exit_code}\nOutput:\n"
        return self.tool("exec_command", {"cmd": command}, header + output)

    def read(self, path: str, text: str, start: int = 1) -> Self:
        end = start + len(lines_of(text)) - 1
        return self.shell(f"sed -n '{start},{end}p' {shlex.quote(path)}", text)

    def edit(self, path: str, old: str, new: str) -> Self:
        lines = [f"-{line}" for line in lines_of(old)] + [f"+{line}" for line in lines_of(new)]
        return self._patch([f"*** Update File: {path}", "@@", *lines], f"M {path}")

    def write(self, path: str, text: str) -> Self:
        lines = [f"+{line}" for line in lines_of(text)]
        return self._patch([f"*** Add File: {path}", *lines], f"A {path}")

    def compact(self, summary: str) -> Self:
        return self._row("compacted", message=summary, replacement_history=[])

    def subagent(self, task: str) -> Self:
        child = self._branch_off(self.session_id)
        child.agent_id = self._new_id()
        self.tool("spawn_agent", {"message": task}, f'{{"agent_id":"{child.agent_id}"}}')
        parent = {"parent_thread_id": self.agent_id or self.session_id}
        child._begin(source={"subagent": {"thread_spawn": parent}}, **parent)
        return child.user(task)

    def fork(self) -> Self:
        fork = self._branch_off(self._new_id())
        base = {"thread_id": self.session_id, "end_ordinal_exclusive": self._next_ordinal()}
        fork._begin(forked_from_id=self.session_id, history_base=base)
        fork.rows[0]["ordinal"] = self._next_ordinal()
        return fork

    def _patch(self, lines: list[str], change: str) -> Self:
        call_id = f"call_{self._new_id()}"
        patch = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        self._item("custom_tool_call", name="apply_patch", input=patch, call_id=call_id)
        header = "Exit code: 0\nWall time: 0.1 seconds\nOutput:\n"
        output = f"{header}Success. Updated the following files:\n{change}\n"
        return self._item("custom_tool_call_output", call_id=call_id, output=output)

    def _begin(self, **fields: Any) -> None:
        meta = {
            "id": self.agent_id or self.session_id,
            "session_id": self.session_id,
            "cwd": self.cwd,
            "cli_version": "0.177.3",
            "git": {"branch": self.branch},
        }
        self._append("session_meta", meta | fields)

    def _item(self, kind: str, **fields: Any) -> Self:
        return self._row("response_item", type=kind, **fields)

    def _row(self, kind: str, **payload: Any) -> Self:
        if not self.rows:
            self._begin()
        self._append(kind, payload)
        return self

    def _append(self, kind: str, payload: dict[str, Any]) -> None:
        envelope = {"timestamp": self._tick(), "ordinal": self._next_ordinal(), "type": kind}
        self.rows.append({**envelope, "payload": payload})

    def _next_ordinal(self) -> int:
        return int(self.rows[-1].get("ordinal", 0)) + 1 if self.rows else 0
