"""What kind of work a session was, from its first requests and whether it changed files."""

import re
from collections.abc import Sequence

CATEGORIES = ("fix", "feature", "refactor", "review", "exploration", "other")
REQUESTS_READ = 3
REQUEST_CHARS = 600

_CUES = re.compile(
    r"""(?ix) \b(?:
      (?P<fix> fix\w* | bugs? | debug\w* | broken | crash\w* | fail\w* | regression | errors?
        | traceback | repair | flaky | (?:not|n't)\ work\w* )
    | (?P<refactor> refactor\w* | renam\w+ | clean\ ?up | simplif\w+ | restructur\w+ | reorgani\w+
        | dedup\w* | tidy | migrat\w+ | rewrite )
    | (?P<review> review\w* | audit\w* | critique )
    | (?P<feature> add | implement\w* | creat\w+ | build | support | introduce | feature | write )
    | (?P<exploration> explain | explore | investigate | understand | research | how | why | what
        | where | find | summari[sz]e )
    )\b"""
)


def category_of(requests: Sequence[str], *, edited: bool, used_tools: bool) -> str:
    """The first cue wins, among those that agree with what the session did."""
    cues = [
        str(cue.lastgroup)
        for request in requests[:REQUESTS_READ]
        for cue in _CUES.finditer(request[:REQUEST_CHARS])
    ]
    if edited:
        return next((cue for cue in cues if cue != "exploration"), "other")
    if "review" in cues:
        return "review"
    if cues[:1] == ["fix"]:
        return "fix"
    return "exploration" if used_tools or "exploration" in cues else "other"
