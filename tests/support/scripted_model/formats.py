"""One answer in each provider's format: as a whole document, and as a stream of events."""

import json
from dataclasses import dataclass

OUTPUT_TOKENS = 50


@dataclass(frozen=True)
class Call:
    """A tool call. Text for `arguments` makes it a free-form call, which only Responses has."""

    name: str
    arguments: dict | str
    namespace: str | None = None


@dataclass(frozen=True)
class Answer:
    id: str
    model: str
    parts: list[str | Call]
    input_tokens: int

    @property
    def identified_parts(self):
        return [(f"{self.id}_{index}", part) for index, part in enumerate(self.parts)]

    @property
    def calls_tools(self):
        return any(isinstance(part, Call) for part in self.parts)

    def usage(self, input_name, output_name, total_name=None):
        counts = {input_name: self.input_tokens, output_name: OUTPUT_TOKENS}
        return counts | {total_name: sum(counts.values())} if total_name else counts


def _event(kind, **fields):
    return f"event: {kind}\n" + _data({"type": kind, **fields})


def _data(value):
    return f"data: {json.dumps(value)}\n\n"


def messages_document(answer):
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [
            {"type": "tool_use", "id": f"toolu_{key}", "name": part.name, "input": part.arguments}
            if isinstance(part, Call)
            else {"type": "text", "text": part}
            for key, part in answer.identified_parts
        ],
        "stop_reason": "tool_use" if answer.calls_tools else "end_turn",
        "stop_sequence": None,
        "usage": answer.usage("input_tokens", "output_tokens"),
    }


def messages_stream(message):
    yield _event("message_start", message=message | {"content": [], "stop_reason": None})
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield _event("content_block_start", index=index, content_block=block | empty)
        yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence")}
    yield _event("message_delta", delta=ending, usage=message["usage"])
    yield _event("message_stop")


def _responses_item(key, part):
    if not isinstance(part, Call):
        content = [{"type": "output_text", "text": part, "annotations": []}]
        return {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content}
    item = {"call_id": f"call_{key}", "name": part.name, "status": "completed"}
    if part.namespace:
        item["namespace"] = part.namespace
    if isinstance(part.arguments, str):
        return item | {"type": "custom_tool_call", "id": f"ctc_{key}", "input": part.arguments}
    arguments = json.dumps(part.arguments)
    return item | {"type": "function_call", "id": f"fc_{key}", "arguments": arguments}


def responses_document(answer):
    return {
        "id": f"resp_{answer.id}",
        "object": "response",
        "model": answer.model,
        "status": "completed",
        "output": [_responses_item(key, part) for key, part in answer.identified_parts],
        "usage": answer.usage("input_tokens", "output_tokens", "total_tokens"),
    }


def responses_stream(response):
    yield _event("response.created", response={"id": response["id"]})
    for index, item in enumerate(response["output"]):
        yield _event("response.output_item.done", output_index=index, item=item)
    yield _event("response.completed", response=response)


def chat_document(answer):
    text = "".join(part for part in answer.parts if isinstance(part, str))
    message = {"role": "assistant", "content": text}
    calls = [(key, part) for key, part in answer.identified_parts if isinstance(part, Call)]
    for index, (key, call) in enumerate(calls):
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        message.setdefault("tool_calls", []).append(
            {"index": index, "id": f"call_{key}", "type": "function", "function": function}
        )
    reason = "tool_calls" if calls else "stop"
    return {
        "id": f"chatcmpl-{answer.id}",
        "object": "chat.completion",
        "created": 1,
        "model": answer.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": answer.usage("prompt_tokens", "completion_tokens", "total_tokens"),
    }


def chat_stream(completion):
    (choice,) = completion["choices"]
    chunk = completion | {"object": "chat.completion.chunk"}
    content = {"index": 0, "delta": choice["message"], "finish_reason": None}
    ending = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield _data(chunk | {"choices": [content], "usage": None})
    yield _data(chunk | {"choices": [ending]})
    yield "data: [DONE]\n\n"


def gemini_document(answer):
    parts = [
        {"functionCall": {"name": part.name, "args": part.arguments}}
        if isinstance(part, Call)
        else {"text": part}
        for part in answer.parts
    ]
    content = {"role": "model", "parts": parts}
    usage = answer.usage("promptTokenCount", "candidatesTokenCount", "totalTokenCount")
    return {
        "responseId": answer.id,
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def gemini_stream(document):
    yield _data(document)


FORMATS_BY_PATH_ENDING = {
    "/messages": (messages_document, messages_stream),
    "/responses": (responses_document, responses_stream),
    "/chat/completions": (chat_document, chat_stream),
    ":generateContent": (gemini_document, gemini_stream),
    ":streamGenerateContent": (gemini_document, gemini_stream),
}
