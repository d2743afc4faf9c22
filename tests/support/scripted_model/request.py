"""What the model was shown, read the same way whatever the wire format."""

from dataclasses import dataclass, field

_LABEL_KEYS = {"type", "role", "cache_control"}


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict = field(repr=False)
    body: dict = field(repr=False)

    @property
    def messages(self):
        found = self.body.get("messages") or self.body.get("input") or self.body.get("contents")
        return [{"role": "user", "content": found}] if isinstance(found, str) else found or []

    @property
    def text(self):
        """Every string in the request: instructions, tool descriptions and conversation."""
        return _text_of(self.body)

    @property
    def prompt(self):
        """The words of the last message in the user's role, without its tool results."""
        for message in reversed(self.messages):
            if message.get("role") == "user":
                return "\n".join(block["text"] for block in _blocks(message) if "text" in block)
        return ""

    @property
    def tool_results(self):
        """The text of each tool result in the conversation, oldest first."""
        return [_text_of(result) for message in self.messages for result in _results(message)]


def _blocks(message):
    content = message.get("content") or message.get("parts") or []
    return [{"text": content}] if isinstance(content, str) else content


def _results(message):
    if message.get("role") == "tool":
        yield message["content"]
    elif message.get("type") in ("function_call_output", "custom_tool_call_output"):
        yield message["output"]
    else:
        for block in _blocks(message):
            if block.get("type") == "tool_result":
                yield block.get("content")
            elif "functionResponse" in block:
                yield block["functionResponse"]["response"]


def _text_of(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _LABEL_KEYS]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_of, value)))
    return value if isinstance(value, str) else ""
