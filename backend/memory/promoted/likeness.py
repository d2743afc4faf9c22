"""Whether two lessons say the same, or one overturns the other. Pure.

Meaning vectors cannot tell "use port 80" from "use port 81", so this compares words.
"""

import re

from backend.search import tokens

SAME_FROM_SHARE = 0.75


def _stems(words: str) -> frozenset[str]:
    return frozenset(tokens.sequence(words).split())


_FILLER = _stems("a an the please we i you our is are be that it s should must do don always")
_REVERSING = _stems("no not never t without except unless only avoid stop")
_ORDERING = _stems("not instead rather over than before after from to then into")
_NAME = r"(?:the |a |an )?`?(\w[\w.+#-]*\w)"
_REJECTS = re.compile(
    rf"(?:instead of|rather than|, not|(?:don't|do not|never|no longer) use|stop using"
    rf"|switch\w* from) (?:using )?{_NAME}"
)
_ADOPTS = re.compile(
    rf"\b(?:use|using|(?:go|going|went) with|chose|settled on|switch\w* to|answer:) {_NAME}"
)


def words_of(text: str) -> list[str]:
    return [word for word in tokens.sequence(text).split() if word not in _FILLER]


def is_repeat(first: list[str], second: list[str]) -> bool:
    """Takes `words_of` each. One may add a few words to the other, but may change none."""
    short, long = sorted((first, second), key=len)
    added = set(long) - set(short)
    if not short or len(short) < SAME_FROM_SHARE * len(long) or not set(short) <= set(long):
        return False
    if added & _REVERSING or any(not word.isalpha() for word in added):
        return False
    rest = iter(long)
    is_in_order = all(word in rest for word in short)
    return is_in_order or (_ORDERING.isdisjoint(long) and all(map(str.isalpha, long)))


def overturns(later: str, earlier: str) -> bool:
    """Whether the later rejects what the earlier adopted, for no other purpose than that one's."""
    later, earlier = (text.lower().replace("’", "'") for text in (later, earlier))
    adopted = set(_ADOPTS.findall(earlier)) - set(_REJECTS.findall(earlier))
    if adopted.isdisjoint(_REJECTS.findall(later)):
        return False
    purposes = [re.search(r"\b(?:for|in) (.{1,40})", text) for text in (later, earlier)]
    if purposes[0] is None or purposes[1] is None:
        return True
    return not set(words_of(purposes[0][1])[:2]).isdisjoint(words_of(purposes[1][1]))
