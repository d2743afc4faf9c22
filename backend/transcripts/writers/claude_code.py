"""Writes a Claude Code transcript."""

from typing import Any, Self

from backend.transcripts.diffs import lines_of
from backend.transcripts.writers.base import Transcript


class ClaudeTranscript(Transcript):
    client = "claude-code"
    default_model = "claude-sonnet-4-5"

    def user(self, text: str) -> Self:
        return self._row("user", message={"role": "user", "content": text})

    def assistant(
        self,
        text: str,
        input_tokens: int = 100,
        output_tokens: int = 20,
        cache_read: int = 0,
        cache_write: int = 0,
    ) -> Self:
        usage = {
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cache_read_input_tokens": cache_read,
            "cache_creation_input_tokens": cache_write,
        }
        return self._reply({"type": "text", "text": text}, usage=usage)

    def thinking(self, text: str) -> Self:
        return self._reply({"type": "thinking", "thinking": text})

    def tool(
        self,
        name: str,
        arguments: dict[str, Any],
        result: str,
        failed: bool = False,
        details: dict[str, Any] | None = None,
    ) -> Self:
        call_id = f"toolu_{self._new_id()}"
        self._reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        block = {"type": "tool_result", "tool_use_id": call_id, "content": result}
        message = {"role": "user", "content": [{**block, "is_error": failed}]}
        return self._row("user", message=message, toolUseResult=details or {})

    def shell(self, command: str, output: str, exit_code: int = 0) -> Self:
        text = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, text, failed=bool(exit_code))

    def read(self, path: str, text: str, start: int = 1) -> Self:
        path, lines = self._absolute(path), lines_of(text)
        window = {"offset": start, "limit": len(lines)} if start > 1 else {}
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, start))
        file = {"filePath": path, "content": text, "startLine": start, "numLines": len(lines)}
        details = {"type": "text", "file": file}
        return self.tool("Read", {"file_path": path, **window}, numbered, details=details)

    def edit(self, path: str, old: str, new: str) -> Self:
        path = self._absolute(path)
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, f"The file {path} has been updated successfully.")

    def write(self, path: str, text: str) -> Self:
        path = self._absolute(path)
        arguments = {"file_path": path, "content": text}
        return self.tool("Write", arguments, f"File created successfully at: {path}")

    def compact(self, summary: str) -> Self:
        self._row("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
        message = {"role": "user", "content": summary}
        return self._row("user", message=message, isCompactSummary=True)

    def subagent(self, task: str) -> Self:
        child = self._branch_off(self.session_id)
        child.agent_id = "a" + self._new_id().replace("-", "")[:16]
        details = {"status": "async_launched", "agentId": child.agent_id}
        arguments = {"description": task[:40], "prompt": task}
        self.tool("Agent", arguments, "Async agent launched successfully.", details=details)
        return child.user(task)

    def fork(self) -> Self:
        fork = self._branch_off(self._new_id())
        for row in self.rows:
            original = {"requestSessionId": self.session_id} if row["type"] == "assistant" else {}
            fork.rows.append({**original, **row, "sessionId": fork.session_id})
        return fork

    def _reply(self, block: dict[str, Any], **fields: Any) -> Self:
        message = {"id": f"msg_{self._new_id()}", "role": "assistant", "model": self.model}
        return self._row("assistant", message={**message, "content": [block], **fields})

    def _row(self, kind: str, **fields: Any) -> Self:
        self.rows.append(
            {
                "parentUuid": self.rows[-1].get("uuid") if self.rows else None,
                "isSidechain": bool(self.agent_id),
                **({"agentId": self.agent_id} if self.agent_id else {}),
                "type": kind,
                "uuid": self._new_id(),
                "timestamp": self._tick(),
                "sessionId": self.session_id,
                "cwd": self.cwd,
                "gitBranch": self.branch,
                "version": "2.1.358",
                **fields,
            }
        )
        return self
