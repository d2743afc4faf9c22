"""Tells, without decoding it, whether JSON holds too many values: `{},` takes 24 times its size."""

import re

# The densest real transcripts would reach these at about 70 and 300 MB.
CONTAINERS_MAX = 1_000_000
VALUES_MAX = 10_000_000
LIMITS = f"{CONTAINERS_MAX:,} objects and arrays, and {VALUES_MAX:,} values"

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'


def _more_than(count: int, marks: bytes) -> re.Pattern[bytes]:
    others = b'[^"%s]*+' % marks
    step = b"%s(?:%s%s)*+[%s]" % (others, _STRING, others, marks)
    return re.compile(b"(?:%s){%d}+" % (step, count + 1), re.DOTALL)


_EXCESSES = (_more_than(CONTAINERS_MAX, rb"{\["), _more_than(VALUES_MAX, b","))


def may_be_too_wide(*texts: bytes) -> bool:
    """Counts marks inside strings too, so it holds for damaged JSON."""
    return sum(map(len, texts)) > CONTAINERS_MAX and (
        sum(text.count(b"{") + text.count(b"[") for text in texts) > CONTAINERS_MAX
        or sum(text.count(b",") for text in texts) > VALUES_MAX
    )


def is_too_wide(text: bytes) -> bool:
    # A NUL means UTF-16 or damage, where the ends of strings cannot be told.
    return may_be_too_wide(text) and (b"\0" in text or any(e.match(text) for e in _EXCESSES))
