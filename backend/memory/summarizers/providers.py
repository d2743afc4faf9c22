"""Calls to the models that the server itself can reach. Each SDK takes a second to import."""

import logging
from dataclasses import dataclass

from django.conf import settings

from backend.common.tokens import estimate_tokens
from backend.memory.summarizers.options import Options
from backend.memory.summarizers.prompts import Prompt

logger = logging.getLogger(__name__)

# Two tries must fit in the two minutes that a client waits for `summarize_session`.
TIMEOUT_SECONDS = 45


@dataclass(frozen=True)
class Answer:
    text: str = ""  # Empty when the model failed, or was cut off at the limit.
    output_tokens: int = 0


def ask(options: Options, prompt: Prompt) -> Answer:
    call = _anthropic if options.provider == "anthropic" else _openai
    try:
        return call(options.model, prompt)
    except Exception as error:  # A compatible server may answer in any shape at all.
        logger.warning("The %s summarizer failed: %s", options.provider, type(error).__name__)
        return Answer()


def _anthropic(model: str, prompt: Prompt) -> Answer:
    from anthropic import Anthropic

    with Anthropic(
        api_key=settings.ANTHROPIC_API_KEY,
        base_url=settings.ANTHROPIC_BASE_URL or "https://api.anthropic.com",
        timeout=TIMEOUT_SECONDS,
        max_retries=0,
    ) as client:
        message = client.messages.create(
            model=model,
            max_tokens=prompt.max_tokens,
            system=prompt.instructions,
            messages=[{"role": "user", "content": prompt.text}],
        )
    text = "".join(block.text for block in message.content if block.type == "text")
    is_whole = message.stop_reason not in ("max_tokens", "refusal")
    return Answer(text if is_whole else "", message.usage.output_tokens or estimate_tokens(text))


def _openai(model: str, prompt: Prompt) -> Answer:
    from openai import OpenAI, omit

    # OpenAI's own models refuse the older name of the limit, which is all that others know.
    address = settings.OPENAI_BASE_URL or "https://api.openai.com/v1"
    is_openai = address.startswith("https://api.openai.com/")
    with OpenAI(
        api_key=settings.OPENAI_API_KEY or "none",
        base_url=address,
        timeout=TIMEOUT_SECONDS,
        max_retries=0,
    ) as client:
        completion = client.chat.completions.create(
            model=model,
            max_completion_tokens=prompt.max_tokens if is_openai else omit,
            max_tokens=omit if is_openai else prompt.max_tokens,
            messages=[
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.text},
            ],
        )
    choice = completion.choices[0]
    text = choice.message.content or ""
    spent = completion.usage.completion_tokens if completion.usage else 0
    return Answer("" if choice.finish_reason == "length" else text, spent or estimate_tokens(text))
