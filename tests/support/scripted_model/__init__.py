"""A model provider on loopback that says what a test tells it to.

    with ScriptedModel(["First answer", Failure(529), lambda request: request.prompt]) as model:
        anthropic.Anthropic(base_url=model.url, api_key="dummy").messages.create(...)
        openai.OpenAI(base_url=f"{model.url}/v1", api_key="dummy").chat.completions.create(...)
    assert "the transcript" in model.requests[0].text

It speaks Anthropic Messages, OpenAI Responses, Chat Completions and Gemini, streamed or not.
A reply is a text, a `Call`, a list of those, a `Failure`, or a function from the `Request` to one.
"""

from tests.support.scripted_model.formats import Call
from tests.support.scripted_model.request import Request
from tests.support.scripted_model.server import Failure, ScriptedModel

__all__ = ["Call", "Failure", "Request", "ScriptedModel"]
