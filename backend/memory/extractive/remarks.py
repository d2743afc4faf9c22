"""Finds the sentences that decide something, explain a fault, give up or leave work open."""

import re
from collections.abc import Iterator
from typing import Literal

from backend.memory.extractive import prose

Remark = Literal["decision", "cause", "setback", "open"]

REMARKS_A_MESSAGE = 8
ANNOUNCEMENT_MAX_CHARS = 700
SENTENCE_MIN_CHARS, SENTENCE_MAX_CHARS = 16, 280

# Every pattern reads lower case.
_DECIDES = re.compile(
    r"\b(?:decided|decision:|chose|opted|settled on|(?:going|went|go) with|agreed (?:to|on|that)"
    r"|deliberately|intentionally|we(?:'ll| will) (?:use|keep|stick|store)"
    r"|switch(?:ed|ing) (?:\S+ ){0,4}to|let's (?:use|keep|switch|stick)"
    r"|the (?:right|best|simplest|cleanest) "
    r"(?:fix|approach|option|way) is"
    r"|i(?:'d| would)? (?:recommend|suggest|lean)|my recommendation"
    r"|key (?:insight|design))\b|决定|决策|采用"
)
_CONTRASTS = re.compile(r"\b(?:instead of|rather than|in favou?r of|trade-?off)\b")
_REASONS = re.compile(r"\b(?:because|since|so that|to avoid|otherwise|the reason|so)\b|因为")
_ACTS = re.compile(
    r"\b(?:i|we) (?:\w+ed|kept|left|made|put|use)\b|\bnow \w+s\b|^(?:i'll )?(?:use|keep) "
)
_INSTRUCTS = re.compile(
    r"^(?:(?:no|ok|but|and|also|please|actually|remember)\W+)*"
    r"(?:don't|do not|never|always|use|keep|stop)\b|\b(?:must|i prefer|i'd rather)\b"
)
_EXPLAINS = re.compile(
    r"\b(?:root cause(?::| is| was).{12}"
    r"|the (?:real |actual )?(?:cause|bug|problem|issue|culprit|fix)"
    r" (?:is|was)\b.{12}|caused by|(?:fail\w*|broke\w*|crash\w*) because|turn(?:s|ed) out)"
)
_GIVES_UP = re.compile(
    r"\b(?:(?:did not|didn't|does not|doesn't|won't) (?:work|help|fix)|(?:i|we) tried|dead end"
    r"|(?:i|we)(?:'ve|'ll)? (?:revert\w*|rolled back|backed \w+ out|abandoned)|reverting|gave up"
    r"|made no difference|made (?:it|things) worse)\b"
)
_LEAVES_OPEN = re.compile(
    r"\b(?:still (?:needs?|to do|open|missing|fail\w*|have to|todo)"
    r"|remaining(?: \w+)?(?::| is| are)"
    r"|remains? (?:to|open)|not yet|next steps?\b.{12}|(?:left|yet) to (?:do|be)|not (?:been )?"
    r"(?:committed|pushed|tested)|uncommitted"
    r"|(?:did not|didn't|have not|haven't|could not|couldn't)"
    r" (?:yet )?(?:run|test|commit|push|verif|implement)\w*)|\btodo:|^next[:,] "
)
_OPEN_HEADING = re.compile(
    r"\b(?:next steps?|remaining|to-?do|follow-?ups?|open (?:questions|items|issues)|not done"
    r"|still (?:to do|open|missing|needed)|what's left|pending)\b"
)
_DECISION_HEADING = re.compile(r"\b(?:decisions?|design choices?)\b")
_NARRATES = re.compile(
    r"(?:(?:now|next|first|then),? )?(?:let me|let's see|if you|would you|i can|i'm (?!going with"
    r"|switching|keeping)\w+ing)\b"
)
_ANNOUNCES = re.compile(
    r":$|^(?:(?:now|next|first|then),? )?(?:let me|let's|i'll|i'm \w+ing)\b|^now "
)
_OFFERS = re.compile(r"\?$|^(?:if you (?:want|like|prefer)|want me to|say the word)\b")
_DENIES = re.compile(r"\b(?:no|nothing|none|zero)\b")


def remarks(text: str, *, by_user: bool) -> list[tuple[Remark, str, int]]:
    """Each with a weight: how sure we are that it is worth keeping."""
    found = list(_scan(text, by_user))
    keep = sorted(found, key=lambda remark: -remark[2])[:REMARKS_A_MESSAGE]
    return [remark for remark in found if remark in keep]


def ending_of(text: str) -> tuple[bool, str]:
    """Whether a reply only announces the next step, and any question or offer that ends it."""
    last = [block.text for block in prose.blocks(text) if block.text][-1:]
    sentences = prose.sentences(last[0]) if last else [""]
    final = sentences[-1].lower().replace("’", "'")
    offer = next((s for s in sentences if _OFFERS.search(s.lower())), "")
    is_short = len(text) < ANNOUNCEMENT_MAX_CHARS
    return is_short and not offer and bool(_ANNOUNCES.search(final)), prose.clip(offer, 200)


def _scan(text: str, by_user: bool) -> Iterator[tuple[Remark, str, int]]:
    for block in prose.blocks(text):
        if block.is_heading or len(block.text) < SENTENCE_MIN_CHARS:
            continue
        heading = block.heading.lower()[-60:] if block.is_item and not by_user else ""
        if _OPEN_HEADING.search(heading):
            yield "open", prose.clip(block.text, SENTENCE_MAX_CHARS), 3
        elif _DECISION_HEADING.search(heading):
            yield "decision", prose.clip(block.text, SENTENCE_MAX_CHARS), 3
        else:
            sentences = prose.sentences(block.text)
            for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
                if judged := _judge(sentence.lower().replace("’", "'"), by_user):
                    # The next sentence often holds the reason, or the point of a short one.
                    after = following.lower().replace("’", "'")
                    is_wanted = len(sentence) < 60 or _REASONS.search(after)
                    if is_wanted and not _ANNOUNCES.search(after):
                        sentence = f"{sentence} {following}"
                    yield judged[0], prose.clip(sentence, SENTENCE_MAX_CHARS), judged[1]


def _judge(sentence: str, by_user: bool) -> tuple[Remark, int] | None:
    if len(sentence) < SENTENCE_MIN_CHARS or sentence[-1] in "?:" or _NARRATES.match(sentence):
        return None
    if _GIVES_UP.search(sentence):
        return "setback", 2
    if _EXPLAINS.search(sentence):
        return "cause", 3
    reasons, contrasts = bool(_REASONS.search(sentence)), bool(_CONTRASTS.search(sentence))
    if _DECIDES.search(sentence) or (by_user and _INSTRUCTS.search(sentence)):
        return "decision", 2 + reasons + contrasts + by_user
    if (left := _LEAVES_OPEN.search(sentence)) and not _DENIES.search(sentence, 0, left.start()):
        return "open", 2
    if (reasons and contrasts) or ((contrasts or "because" in sentence) and _ACTS.search(sentence)):
        return "decision", reasons + contrasts
    return None
