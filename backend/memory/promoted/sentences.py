"""Judges whether one sentence is a lesson, and would make sense without its conversation.

Summaries may keep a doubtful sentence; a memory is repeated to every later session, so these
patterns are far stricter than theirs. Every pattern reads lower case.
"""

import re
from collections.abc import Iterator

from backend.memory.extractive import prose

MIN_WORDS, MAX_CHARS = 4, 400

_OPENER = (
    r"(?:(?:no|nope|ok|okay|yes|wait|but|and|so|also|please|actually|again|wrong|stop"
    r"|that's (?:wrong|not right)|to be clear|important|note)\W+)*"
)
_RULE = re.compile(
    rf"^{_OPENER}(?:(?:we|you)(?: should| must)? )?(?:always|never)(?! mind| seen| heard) \w"
    rf"|^{_OPENER}(?:remember|keep in mind)(?: that| to|:|,)"
    rf"|^{_OPENER}we (?:only |should |must |don't |do not |should not |shouldn't )?use "
    rf"|^{_OPENER}we (?:should not|shouldn't|must not) "
    r"|\b(?:from now on|going forward|in (?:the )?future,|as a rule|our (?:convention|policy) is)"
    r"|^in this (?:repo\w*|project|codebase),? (?:we|always|never|use)\b"
)
_CORRECTION = re.compile(
    rf"^{_OPENER}(?:don't|do not|stop) (?:ever )?(?:us|mock|hard-?cod|commit|import|put)\w* "
    rf"|^{_OPENER}(?:use|prefer|i prefer) .*(?:instead|rather than|, not | over )"
    r"|^(?:no|nope|wrong|actually|that's wrong)\W+(?:use |.*(?:instead of|rather than|, not ))"
)
_DECIDED = re.compile(
    r"\b(?:(?:we|i)(?:'ve| have)? (?:decided|chose|chosen|opted|settled on|agreed (?:to|on|that)"
    r"|went with|deliberately|intentionally)|the decision is)\b"
    r"|^(?:decision:|decided|went with|chose)|(?:我们|我)决定"
)
_CHOOSES = re.compile(
    r"\b(?:we(?:'ll| will|'re| are)|let's) (?:use|using|go(?:ing)? with|stick(?:ing)? (?:to|with)"
    r"|switch(?:ing)? (?:to|from))\b"
)
_JUSTIFIES = re.compile(
    r"\b(?:because|since|so that|to avoid|instead of|rather than|over|in favou?r of)\b|因为"
)
_CAUSE = re.compile(
    r"^(?:the )?root cause\b[^:.]{0,60}(?::| was| is)"
    r"|\bthe (?:real |actual )?(?:cause|bug|problem|issue|culprit|fix) was\b"
    r"|\b(?:was|were) caused by\b|\b(?:failed|was failing|were failing|broke|crashed) because\b"
    r"|根本原因"
)
_MENDED = re.compile(
    r"^fixed(?: it)?[:,—] ?\S|\b(?:fixed|resolved) (?:\S+ ){0,4}by\b"
    r"|\b(?:error|failure|crash)s? (?:\w+ ){0,2}(?:because|came from|due to)\b"
    r"|\b(?:was|were) (?:missing|too \w+ because|not installed)\b"
    r"|\b(?:fails|is failing|are failing) because\b|^the (?:fix|cause|problem) is\b.{30}"
)
_HEDGES = re.compile(
    r"\b(?:maybe|might|probably|perhaps|likely|possibly|i think|i guess|not sure|if you|let me"
    r"|for now|this time|right now|yet|haven't|whether)\b"
)
# These lean on something that was said before.
_POINTS_BACK = re.compile(
    r"\b(?:use|do|using|doing|with|chose|put|commit|to) (?:it|that|this|these|those|them|one)"
    r"(?:\W*$|,| (?:instead|again|one|because))|\boption \w\b|\b(?:above|below)\W*$"
)
_QUOTATION = re.compile(r"^\s*>.*$", re.MULTILINE)
_PATH = re.compile(
    r"(?<![\w/.@:-])(?:[\w.@-]{1,80}/){0,12}[\w-]{1,80}(?:\.[\w-]{1,20})?"
    r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|php|cs|c|h|cc|cpp|sh|sql|md|toml|ya?ml|json|html"
    r"|css|tf|ini|cfg|proto|vue|svelte|lock|txt|xml)\b"
)


def sentences_of(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence that is not quoted or code, with the one after it."""
    heading = ""
    for block in prose.blocks(_QUOTATION.sub("", text[: prose.READ_MAX_CHARS])):
        if not block.is_heading:
            found = prose.sentences(f"{heading}{block.text}")
            yield from zip(found, [*found[1:], ""], strict=False)
        is_cause = block.is_heading and block.text.lower() in ("root cause", "the root cause")
        heading = "Root cause: " if is_cause else ""


def _statement(sentence: str) -> str:
    """In lower case; empty for a question, a guess or a fragment."""
    lower = sentence.lower().replace("’", "'")
    is_whole = len(lower.split()) >= MIN_WORDS or (not lower.isascii() and len(lower) > 10)
    if not is_whole or len(lower) > MAX_CHARS or lower[-1] in "?？:":
        return ""
    return "" if _HEDGES.search(lower) or _POINTS_BACK.search(lower) else lower


def is_statement(sentence: str) -> bool:
    return bool(_statement(sentence))


def is_correction(sentence: str) -> bool:
    lower = _statement(sentence)
    return bool(_RULE.search(lower) or _CORRECTION.search(lower))


def is_decision(sentence: str, following: str, *, by_user: bool) -> bool:
    """An assistant chooses all day long, so its choice counts only with a reason."""
    lower = _statement(sentence)
    has_reason = bool(_JUSTIFIES.search(lower)) or gives_reason(following)
    if _DECIDED.search(lower):
        return by_user or has_reason or lower.startswith(("we ", "decision:"))
    return has_reason and bool(_CHOOSES.search(lower))


def gives_reason(sentence: str) -> bool:
    return sentence.lower().startswith(("because", "the reason", "reason:", "otherwise"))


def is_cause(sentence: str) -> bool:
    lower = _statement(sentence)
    return len(lower) >= 45 and bool(_CAUSE.search(lower))


def is_remedy(sentence: str) -> bool:
    """Weaker than a cause: it counts only where a failing command went on to pass."""
    return bool(_MENDED.search(_statement(sentence)))


def paths_in(text: str) -> list[str]:
    return list(dict.fromkeys(path.removeprefix("./") for path in _PATH.findall(text)))
