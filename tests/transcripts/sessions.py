"""Applies a parser's output as the server does, and holds a sample of each format."""

import json

from backend.transcripts.model import Records
from backend.transcripts.parsing import parse
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript


def lines(*rows):
    return [row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n" for row in rows]


class Session:
    def __init__(self, client, *rows, source_id="s", agent_id=""):
        self.client, self.ids = client, {"source_id": source_id, "agent_id": agent_id}
        self.state, self.by_key, self.usage, self.counts = None, {}, {}, {}
        self.send(*rows)

    def send(self, *rows, stream="transcript", stream_id=1):
        first = self.counts.get((stream, stream_id), 0)
        self.counts[stream, stream_id] = first + len(rows)
        batch = Records(stream, stream_id, first, lines(*rows))
        parsed = parse(self.client, self.state, [batch], **self.ids)
        for key in parsed.retracted:
            self.by_key.pop(key, None)
        for key in parsed.retracted_usage:
            self.usage.pop(key, None)
        self.by_key.update({entry.key: entry for entry in parsed.entries})
        self.usage.update({usage.key: usage for usage in parsed.usage})
        self.state, self.facts = parsed.state, parsed.facts
        return self

    def hook(self, event, at="2026-03-02T12:00:00Z", **payload):
        return self.send({"event": event, "at": at, "payload": payload}, stream="hooks")

    @property
    def entries(self):
        return list(self.by_key.values())

    @property
    def tokens(self):
        own = [usage for usage in self.usage.values() if not usage.copied]
        return sum(u.input_tokens for u in own), sum(u.output_tokens for u in own)

    def of(self, kind):
        return [entry for entry in self.entries if entry.kind == kind]

    def texts(self, kind):
        return [entry.text for entry in self.of(kind)]


def session_of(transcript):
    ids = {"source_id": transcript.session_id, "agent_id": transcript.agent_id}
    return Session(transcript.client, *transcript.rows, **ids)


def story(writer):
    transcript = writer("7d9f3c1e-0000-4000-8000-000000000001").user("Fix the rounding")
    transcript.thinking("Read first.").read("cart.py", "a\nb\n", start=4)
    transcript.shell("pytest", "1 failed\n", exit_code=1).edit("cart.py", "a", "c")
    transcript.write("notes.md", "done\n").compact("Rounding is fixed.")
    return transcript.assistant("Fixed.", 10, 150, cache_read=7, cache_write=3)


def codex(row_type, **payload):
    return {"timestamp": "2026-03-02T09:00:00Z", "type": row_type, "payload": payload}


def item(kind, **fields):
    return codex("response_item", type=kind, **fields)


def completed(kind, **fields):
    return codex("event_msg", type="item_completed", item={"type": kind, **fields})


def ran(call_id, command, output, exit_code=0):
    fields = {"command": ["/bin/bash", "-lc", command], "cwd": "file:///src/shop"}
    fields |= {"aggregated_output": output, "exit_code": exit_code}
    return completed("CommandExecution", id=call_id, **fields)


def script(call_id, source, printed, *nested):
    return [
        item("custom_tool_call", name="exec", call_id=call_id, input=source),
        *nested,
        item("custom_tool_call_output", call_id=call_id, output=printed),
    ]


def token_count(total, last):
    info = {
        "total_token_usage": {"input_tokens": total},
        "last_token_usage": {"input_tokens": last},
    }
    return codex("event_msg", type="token_count", info=info)


def event(event_id, kind, **data):
    return {"type": kind, "id": event_id, "timestamp": "2026-03-02T09:00:00Z", "data": data}


def shutdown(event_id, given, made):
    usage = {"inputTokens": given, "outputTokens": made}
    return event(event_id, "session.shutdown", modelMetrics={"m": {"usage": usage}})


def cursor(role, *blocks):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"role": role, "message": {"content": content}}


CODE_MODE = [
    *script("one", "text(await tools.exec_command())", "ONE", ran("n1", "cat a.py", "alpha")),
    *script("two", "await Promise.all([])", "TWO", ran("n2", "ls", "x"), ran("n3", "make", "", 2)),
    item("function_call", name="exec_command", call_id="slow", arguments='{"cmd": "make"}'),
    item(
        "function_call_output",
        call_id="slow",
        output="Chunk ID: 1\nProcess running with session ID 7\nOutput:\nbuil",
    ),
    ran("slow", "make", "building\nfailed", 2),
    token_count(100, 100),
]
LS = {"toolCallId": "c1", "arguments": {"command": "ls"}}
COPILOT = [
    event("1", "session.start", context={"cwd": "/src/shop", "branch": "main"}, selectedModel="m"),
    event("2", "user.message", content="List the files"),
    event("3", "assistant.message", outputTokens=9, toolRequests=[{"name": "bash", **LS}]),
    event("4", "tool.execution_start", toolName="bash", **LS),
    event(
        "5",
        "tool.execution_complete",
        toolCallId="c1",
        success=True,
        result={"content": "denied\n<exited with exit code 2>"},
    ),
    shutdown("6", 100, 9),
]
REPLY = {"id": "g1", "type": "gemini", "content": "Running.", "model": "gemini-2.5-pro"}
REPLY["tokens"] = {"input": 100, "cached": 30, "output": 5, "thoughts": 2}
SHELL = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}}
OUTPUT = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}]
GEMINI = [
    {"sessionId": "s", "startTime": "2026-03-02T09:00:00Z", "directories": ["/src/shop"]},
    {"id": "u1", "type": "user", "content": [{"text": "Build it<hook_context>x</hook_context>"}]},
    REPLY,
    REPLY | {"toolCalls": [SHELL | {"status": "scheduled"}]},
    REPLY | {"toolCalls": [SHELL | {"status": "success", "result": OUTPUT}]},
    {"$set": {"summary": "A broken build"}},
]
CURSOR = [
    cursor(
        "user",
        "<timestamp>Monday, Mar 2, 2026, 3:01 PM (UTC-5)</timestamp>\n"
        "<user_query>\nRun it twice\n</user_query>",
    ),
    cursor("assistant", "Running.\n\n[REDACTED]"),
    *[cursor("assistant", {"type": "tool_use", "name": "Shell", "input": {"command": "make"}})] * 2,
    {"type": "turn_ended", "status": "success"},
]
RESPONSE = ["requests", 0, "response"]
ROUNDS = {
    "toolCallRounds": [
        {"toolCalls": [{"id": "c1__vscode-1", "name": "read_file", "arguments": '{"path":"/a"}'}]}
    ],
    "toolCallResults": {
        "c1__vscode-1": {"content": [{"value": {"node": {"children": [{"text": "alpha"}]}}}]}
    },
}
VSCODE = [
    {"kind": 0, "v": {"creationDate": 1772442000000, "requests": [], "inputState": {}}},
    {"kind": 2, "k": ["requests"], "v": [{"requestId": "r1", "message": {"text": "Read it"}}]},
    {"kind": 2, "k": RESPONSE, "v": [{"value": "A"}, {"value": "B"}, {"value": "C"}]},
    {"kind": 2, "k": RESPONSE, "i": 1, "v": [{"value": "D"}]},
    {"kind": 1, "k": ["inputState", "inputText"], "v": "an unsent draft"},
    {"kind": 2, "k": RESPONSE, "v": [{"kind": "toolInvocationSerialized", "toolCallId": "ui"}]},
    {"kind": 2, "k": RESPONSE, "v": [{"kind": "inlineReference", "name": "a.py"}, {"value": "!"}]},
    {"kind": 1, "k": ["requests", 0, "result"], "v": {"metadata": ROUNDS, "promptTokens": 50}},
]
SAMPLES = {
    "claude-code": story(ClaudeTranscript).rows,
    "codex": story(CodexTranscript).rows + CODE_MODE,
    "copilot-cli": COPILOT,
    "gemini-cli": GEMINI,
    "cursor": CURSOR,
    "vscode-copilot": VSCODE,
}
