"""Fits sections of ranked lines into a number of tokens."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

from backend.common.text import counted
from backend.common.tokens import estimate_tokens, first_tokens
from backend.memory.extractive.prose import clip

LEAST_LINE_TOKENS = 25


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    rank: float = 0  # Within a section, the highest are kept.
    message_id: str = ""


@dataclass
class Section:
    title: str
    noun: str  # What one line is, for saying how many were left out.
    lines: Sequence[Line]
    share: float = 1  # Of the tokens, against the other sections that still have lines.
    cites: bool = False
    when_empty: str = ""  # Without it, an empty section is not shown.
    kept: dict[int, str] = field(default_factory=dict)

    def markdown(self, level: int) -> str:
        items = [self.kept[index] for index in sorted(self.kept)]
        body = "\n".join(items) or ("" if self.lines else self.when_empty)
        return f"{'#' * level} {self.title}\n{body}" if body else ""


def fit(sections: Sequence[Section], max_tokens: int) -> None:
    """Fills `kept`. The section that is furthest behind its share always goes next."""
    queues = [
        sorted(range(len(section.lines)), key=[line.rank for line in section.lines].__getitem__)
        for section in sections
    ]
    turns = [(0.0, number) for number, queue in enumerate(queues) if queue]
    seen: set[str] = set()
    while turns:
        spent, number = heapq.heappop(turns)
        section, index = sections[number], queues[number].pop()
        line = section.lines[index]
        citation = f" ({line.message_id})" if section.cites and line.message_id else ""
        frame = "" if section.kept else f"### {section.title}\n"
        text = line.text
        if not section.kept:  # In a small summary, a long first line leaves room for the others.
            room = (max_tokens // 2 if turns else max_tokens) - estimate_tokens(frame + citation)
            text = _shortened(text, max(room - 4, LEAST_LINE_TOKENS))
        item = f"- {text}{citation}"
        cost = estimate_tokens(frame + item) + 1
        if cost > max_tokens:
            continue
        if line.text not in seen:
            seen.add(line.text)
            section.kept[index] = item
            max_tokens -= cost
            spent += cost / section.share
        if queues[number]:
            heapq.heappush(turns, (spent, number))


def _shortened(text: str, max_tokens: int) -> str:
    start = first_tokens(text, max_tokens)
    return text if start == text else clip(text.replace("\n  - ", " → "), len(start))


def markdown(sections: Sequence[Section], level: int) -> str:
    return "\n\n".join(filter(None, (section.markdown(level) for section in sections)))


def omissions(sections: Sequence[Section]) -> list[str]:
    return [
        counted(left, f"more {section.noun}" if section.kept else section.noun)
        for section in sections
        if (left := len(section.lines) - len(section.kept))
    ]
