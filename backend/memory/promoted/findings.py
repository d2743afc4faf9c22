"""Draws lessons from a stretch of conversation. Pure. Better few and right than many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from backend.memory.extractive import commands, prose
from backend.memory.promoted import answers, sentences
from backend.search.failures import outcome_of
from backend.transcripts.model import Action, Entry, Kind

CONFIDENCE = {"correction": 0.8, "answer": 0.75, "decision": 0.7, "fix": 0.65, "plan": 0.6}
# A longer prompt is a specification or a paste, whose rules are for one task or not the user's.
PROMPT_MAX_CHARS = 1500
FINDINGS_A_MESSAGE = 3
TEXT_MAX_CHARS = 500
FILES_MAX = 10


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    source: Entry
    files: list[str] = field(default_factory=list)


def findings_in(entries: Sequence[Entry]) -> Iterator[Finding]:
    own = [entry for entry in entries if not (entry.recalled or entry.copied or entry.agent)]
    starts = [index for index, entry in enumerate(own) if entry.kind is Kind.USER]
    for start, end in zip([0, *starts], [*starts, len(own)], strict=True):
        turn = own[start:end]
        found = [*_from_user(turn), *_from_choices(turn), *_from_assistant(turn)]
        for _, same_source in groupby(found, lambda finding: finding.source.key):
            yield from list(same_source)[:FINDINGS_A_MESSAGE]


def _from_user(turn: list[Entry]) -> Iterator[Finding]:
    for entry in turn[:1]:
        if entry.kind is not Kind.USER or len(entry.text) > PROMPT_MAX_CHARS:
            return
        taken = None
        for sentence, following in sentences.sentences_of(entry.text):
            if sentence == taken:
                continue
            if sentences.is_decision(sentence, following, by_user=True):
                kind = "decision"
            elif sentences.is_correction(sentence):
                kind = "correction"
            else:
                continue
            # "Don't use X. Use Y." is one lesson.
            if sentences.gives_reason(following) or following.lower().startswith("use "):
                sentence, taken = f"{sentence} {following}", following
            yield Finding(kind, prose.clip(sentence, TEXT_MAX_CHARS), entry)


def _from_choices(turn: list[Entry]) -> Iterator[Finding]:
    asked = {entry.call_id: entry.arguments for entry in turn if entry.kind is Kind.TOOL_CALL}
    for entry in turn:
        if entry.kind is not Kind.TOOL_RESULT or entry.failed or not entry.tool:
            continue
        arguments = asked.get(entry.call_id)
        if entry.tool.action is Action.ASK:
            yield from (Finding("answer", a, entry) for a in answers.answers(arguments, entry))
        elif entry.tool.action is Action.PLAN and (plan := answers.approved_plan(arguments, entry)):
            yield Finding("plan", plan, entry)


def _from_assistant(turn: list[Entry]) -> Iterator[Finding]:
    said = [
        (index, sentence, following)
        for index, entry in enumerate(turn)
        if entry.kind is Kind.ASSISTANT
        for sentence, following in sentences.sentences_of(entry.text)
    ]
    for index, sentence, following in said:
        is_decision = sentences.is_decision(sentence, following, by_user=False)
        if is_decision and not _is_quoted(sentence, turn):
            text = f"{sentence} {following}" if sentences.gives_reason(following) else sentence
            yield Finding("decision", prose.clip(text, TEXT_MAX_CHARS), turn[index])
    yield from _fix(turn, said)


def _fix(turn: list[Entry], said: list[tuple[int, str, str]]) -> Iterator[Finding]:
    """One a turn, in the assistant's words: an error's own text is tool output."""
    edits = {
        index: [touch.path for touch in entry.files if touch.how != "read"]
        for index, entry in enumerate(turn)
        if not entry.failed and any(touch.how != "read" for touch in entry.files)
    }
    # What is said before the last edit is often a guess that the next edit overturns.
    stated = [one for one in said if sentences.is_cause(one[1])] if edits else []
    causes, command = [one for one in stated if one[0] > max(edits)], ""
    causes = causes or [one for one in stated if "root cause" in one[1].lower()][-1:]
    if not causes and (mended := _mended(turn)):
        failed_at, passed_at, command = mended
        edits = {index: paths for index, paths in edits.items() if failed_at < index < passed_at}
        since = [one for one in said if one[0] > failed_at]
        causes = [one for one in since if sentences.is_cause(one[1])][-1:]
        causes = causes or [one for one in since if sentences.is_remedy(one[1])][-1:]
    for index, sentence, following in causes[:1]:
        if not _is_quoted(sentence, turn):
            goes_on = len(sentence) < 160 and sentences.is_statement(following)
            text = prose.clip(f"{sentence} {following}" if goes_on else sentence, TEXT_MAX_CHARS)
            files = list(dict.fromkeys(path for paths in edits.values() for path in paths))
            context = f"When {prose.code(command, 80)} failed: " if command else ""
            yield Finding("fix", context + text, turn[index], files[:FILES_MAX])


def _mended(turn: list[Entry]) -> tuple[int, int, str] | None:
    """The last command that failed and then passed: where it did each, and its line."""
    failures: dict[tuple[int, ...], int] = {}
    mended = None
    for index, entry in enumerate(turn):
        if entry.tool and (outcome := outcome_of(entry)):
            steps = tuple(outcome.steps)
            if outcome.failed:
                failures[steps] = index
            elif steps in failures and (purpose := commands.purpose_of(entry.tool.target)):
                mended = failures.pop(steps), index, purpose.line
    return mended


def _is_quoted(sentence: str, turn: list[Entry]) -> bool:
    """A file or a web page must not plant a lesson by having the assistant repeat it."""
    middle = sentence[len(sentence) // 4 :][:50].rstrip(".\"' ")
    return any(entry.kind is Kind.TOOL_RESULT and middle in entry.text for entry in turn)
