"""Reduces a session's entries and replies to a digest. Pure."""

import posixpath
import zlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from backend.archive.projects import relative_path
from backend.common.text import one_line
from backend.common.tokens import estimate_tokens
from backend.insights.replay.baseline import seen_text
from backend.insights.replay.category import REQUEST_CHARS, REQUESTS_READ
from backend.insights.replay.simulation import command_of, replay
from backend.insights.signals.trace import Digest, Failure, Sighting
from backend.search import failures
from backend.transcripts.model import Action, Entry, Kind

MAX_FILES, MAX_ITEMS = 400, 60
# Below any threshold that a setting allows, so that changing one needs no reindex.
FLOOD_FROM_TOKENS = 500
WAIT_FROM = timedelta(minutes=5)
_EXPLORING = (Action.READ, Action.SEARCH, Action.WEB)


class Usage(NamedTuple):
    message_id: str
    at: datetime | None
    is_total: bool
    fresh: int  # Input and cache writes.
    cached: int
    output: int

    @property
    def context(self) -> int:
        return self.fresh + self.cached


def add_entry(digest: Digest, entry: Entry, message_id: str, client: str, root: str) -> None:
    if entry.copied or entry.recalled:
        return
    if entry.kind == Kind.USER and not entry.agent:
        digest.first_message_id = digest.first_message_id or message_id
        digest.turns += 1
        digest.streaks = {}  # The person may have mended something, or asked for the retry.
        if len(digest.requests) < REQUESTS_READ:
            digest.requests.append(one_line(entry.text, REQUEST_CHARS))
    elif entry.kind == Kind.COMPACTION:
        digest.context_shrank = True
    elif entry.kind == Kind.TOOL_CALL and entry.tool and entry.label != "script":
        digest.tool_calls += 1
        looks = entry.tool.action == Action.SHELL and not failures.steps_of(entry.tool.target)
        digest.explorations += looks or entry.tool.action in _EXPLORING
    if entry.kind == Kind.TOOL_RESULT:
        digest.failed_calls += entry.failed
        _add_outcome(digest, entry, message_id)
        _add_flood(digest, entry, message_id, client)
    if entry.files and not entry.failed:
        _add_files(digest, entry, message_id, root)


def _add_files(digest: Digest, entry: Entry, message_id: str, root: str) -> None:
    changed = {relative_path(touch.path, root) for touch in entry.files if touch.how != "read"}
    if changed:
        digest.edits += 1
        digest.streaks = {}
        if len(digest.edited) < MAX_FILES:
            digest.edited |= {path[:300] for path in changed if not posixpath.isabs(path)}
    elif len(entry.files) == 1 and entry.text and len(digest.reads) < MAX_FILES:
        path = relative_path(entry.files[0].path, root)[:300]
        checksum = str(zlib.crc32(entry.text.encode(errors="replace")))
        sighting = Sighting(message_id, entry.at, estimate_tokens(entry.text), path, checksum)
        digest.reads.setdefault(f"{checksum} {path}", sighting)


def _add_outcome(digest: Digest, entry: Entry, message_id: str) -> None:
    if entry.tool is None or (outcome := failures.outcome_of(entry)) is None:
        return
    command = str(outcome.steps)
    if not outcome.failed:
        digest.streaks = {}  # Whatever it did may have changed the outcome of the others.
        for failure in digest.failures.values():
            if not failure.fixed_in and set(failure.steps) <= set(outcome.steps):
                failure.fixed_in = message_id
        return
    error = one_line(outcome.errors[0].removeprefix("E  "), 160) if outcome.errors else ""
    tokens = estimate_tokens(seen_text(entry))
    sighting = Sighting(message_id, entry.at, tokens, one_line(entry.tool.target, 100), error)
    if error and len(digest.failures) < MAX_ITEMS:
        signature = str(failures.signature(outcome.errors))
        digest.failures.setdefault(signature, Failure(sighting, outcome.steps))
    earlier = digest.streaks.get(command, [])
    if earlier and failures.stable(earlier[0].detail) != failures.stable(error):
        earlier = []
    streak = [*earlier, sighting][:MAX_ITEMS]
    if earlier or len(digest.streaks) < MAX_ITEMS:
        digest.streaks[command] = streak
    if earlier and (len(digest.loops) < MAX_ITEMS or streak[0].message_id in digest.loops):
        digest.loops[streak[0].message_id] = streak


def _add_flood(digest: Digest, entry: Entry, message_id: str, client: str) -> None:
    is_command = entry.tool is not None and entry.tool.action == Action.SHELL and not entry.files
    has_room = is_command and len(digest.floods) < MAX_ITEMS
    if has_room and estimate_tokens(seen_text(entry)) >= FLOOD_FROM_TOKENS:
        total = replay([entry], client, [["shell_compaction"]])[0].total
        digest.floods.append(
            Sighting(message_id, entry.at, total.tokens, command_of(entry), str(total.removed))
        )


def set_usage(digest: Digest, usage: Iterable[Usage]) -> None:
    everything = list(usage)
    digest.tokens = sum(reply.context + reply.output for reply in everything)
    digest.cache_read_tokens = sum(reply.cached for reply in everything)
    replies = [reply for reply in everything if reply.context and not reply.is_total]
    digest.replies = len(replies)
    digest.peak_context = max((reply.context for reply in replies), default=0)
    digest.rebuilds = []
    for before, after in pairwise(replies):
        # Cleared tool results shrink it a little; compaction by far more.
        shrank = after.context < 0.8 * before.context
        digest.context_shrank |= shrank
        waited = after.at - before.at if after.at and before.at else timedelta()
        lost = min(before.context - after.cached, after.fresh)
        is_rebuilt = digest.cache_read_tokens > 0 and not shrank and lost > before.context / 2
        if waited >= WAIT_FROM and is_rebuilt and len(digest.rebuilds) < MAX_ITEMS:
            minutes = str(int(waited.total_seconds() // 60))
            digest.rebuilds.append(Sighting(after.message_id, after.at, lost, detail=minutes))
