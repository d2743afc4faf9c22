"""What a person chose when an assistant asked a question or proposed a plan.

Clients record these as tool results, but the words are the person's and the assistant's own.
"""

import re
from collections.abc import Iterator
from typing import Any

from backend.common import jsonio
from backend.memory.extractive import prose
from backend.transcripts.model import Entry
from backend.transcripts.values import first_string, mapping, mappings, string

QUESTION_MAX_CHARS, ANSWER_MAX_CHARS, PLAN_MAX_CHARS = 200, 260, 360

_SINGLE = re.compile(r"User (?:selected|responded): (.+)", re.DOTALL)
# These steer one session, and say nothing of the project.
_PROCEDURAL = re.compile(
    r"\b(?:proceed|continue|go ahead|next|ready|how much|want me to|like me to|shall i|like to do"
    r"|review|this (?:session|pr)|token budget|commit|push|look (?:right|good))\b",
    re.IGNORECASE,
)
_PLAN_LABEL = re.compile(
    r"^(?:implementation )?plan\W+(?:to )?|(?<=: )(?:plan|overview): ", re.IGNORECASE
)


def answers(arguments: Any, result: Entry) -> Iterator[str]:
    fields = mapping(arguments)
    for number, asked in enumerate(mappings(fields.get("questions")) or [fields]):
        question = first_string(asked, "question", "prompt")
        answer = _answer(asked, number, result.text).replace("(Recommended)", "").strip()
        if not (question and answer) or "?" in answer or _PROCEDURAL.search(question):
            continue
        for option in mappings(asked.get("options")):
            label = string(option.get("label")).replace("(Recommended)", "").strip()
            if label == answer and (meaning := string(option.get("description"))):
                answer = f"{answer} ({meaning.rstrip('.')})"
        question = prose.clip(question, QUESTION_MAX_CHARS)
        yield f"{question} Answer: {prose.clip(answer, ANSWER_MAX_CHARS)}"


def _answer(asked: dict[str, Any], number: int, result: str) -> str:
    if single := _SINGLE.match(result):  # Copilot CLI
        return single[1]
    _, found, rest = result.partition(f'"{asked.get("question")}"="')  # Claude Code
    if found:
        return re.split(r'"(?:, "|\.(?: |$)| user notes| selected preview|$)', rest)[0]
    try:
        given = mapping(mapping(jsonio.loads(result.encode(errors="replace"))).get("answers"))
    except ValueError:
        return ""
    answer = given.get(string(asked.get("id"))) or given.get(str(number))  # Codex, Gemini CLI
    chosen = mapping(answer).get("answers")
    return ", ".join(map(string, chosen)) if isinstance(chosen, list) else string(answer)


def approved_plan(arguments: Any, result: Entry) -> str:
    """Its title and how it begins; empty unless the result is an approval."""
    verdict, _, repeated = result.text.partition("## Approved Plan")
    plan = string(mapping(arguments).get("plan")) or repeated.partition("\n")[2]
    if not re.match(r"User has approved|Plan approved", verdict):
        return ""
    gist = _PLAN_LABEL.sub("", prose.lead(plan, PLAN_MAX_CHARS))
    return gist and f"Approved plan: {gist}"
