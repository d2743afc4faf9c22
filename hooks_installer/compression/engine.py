"""Runs the chosen mechanisms over one result, and remembers what the agent is then shown."""

from hooks_installer.compression.commands import LISTING, LOG, READ, SEARCH
from hooks_installer.compression.compaction import (
    OMITTED,
    head_errors_and_tail,
    without_colour,
    without_noise,
)
from hooks_installer.compression.errors import may_be_error, reports_error
from hooks_installer.compression.markers import footer, marker_of
from hooks_installer.compression.notices import signed, stand_in
from hooks_installer.compression.page import Page, written_source
from hooks_installer.compression.prefixes import under_headings
from hooks_installer.compression.repeats import find_runs, same_file
from hooks_installer.compression.result import Result, weight
from hooks_installer.compression.window import Window, fingerprint

# Raise it with any change to what is shown: cached replays are keyed by it.
VERSION = 1
RANGE_CACHE, SHELL_COMPACTION, HASH_DEDUPE = "range_cache", "shell_compaction", "hash_dedupe"
MECHANISMS = (RANGE_CACHE, SHELL_COMPACTION, HASH_DEDUPE)
# Clients show the model far less than this; a larger result passes untouched and unremembered.
RESULT_MAX_CHARS = 1_000_000
RESULT_MIN_CHARS = 100
# In letters and digits. Below this, the notices can cost more tokens than they save.
SAVING_MIN_WEIGHT = 100
_LOG_FILES = (".log", ".out", ".output")


class Shortened:
    """`removed` weighs each mechanism's part in the saving."""

    __slots__ = ("marker", "removed", "text")

    def __init__(self, text: str, marker: str, removed: dict[str, int]) -> None:
        self.text = text
        self.marker = marker
        self.removed = removed


def compress(
    result: Result, window: Window, mechanisms: tuple[str, ...] = MECHANISMS
) -> Shortened | None:
    """None means that the result is shown as it is. Updates `window` either way."""
    if result.kind == "edit":
        window.recent = []  # The same command after an edit is a new question.
        if RESULT_MIN_CHARS <= len(result.written) <= RESULT_MAX_CHARS:
            window.add(written_source(result))
    restoring = result.kind == "shell" and "recall expand" in result.target
    if restoring or not RESULT_MIN_CHARS <= len(result.text) <= RESULT_MAX_CHARS:
        return None
    page = Page(result)
    whole = page.as_sources()
    asked = result.target if result.kind in ("read", "shell") and result.target else result.text
    call = fingerprint(f"{page.first_line} {asked}")
    if call in window.recent:
        window.recent = [None if earlier == call else earlier for earlier in window.recent]
    elif shortened := _shorten(page, window, mechanisms):
        window.add(*page.as_sources())
        window.note_result(call)
        return shortened
    window.add(*whole)
    window.note_result(None)
    return None


def _shorten(page: Page, window: Window, mechanisms: tuple[str, ...]) -> Shortened | None:
    removed: dict[str, int] = {}
    shows = page.intent.shows
    if SHELL_COMPACTION in mechanisms and shows in (LOG, SEARCH, LISTING):
        lines = list(map(without_colour, page.lines))
        if shows == LOG:
            lines = head_errors_and_tail(without_noise(lines), may_be_error)
        elif shows == LISTING:
            lines = head_errors_and_tail(lines, reports_error)
        if _credit(removed, SHELL_COMPACTION, page.lines, lines):
            page.replace(lines)
    shown = _without_repeats(page, window, mechanisms, removed)
    if SHELL_COMPACTION in mechanisms and shows in (SEARCH, LISTING):
        grouped = under_headings(shown)
        shown = grouped if _credit(removed, SHELL_COMPACTION, shown, grouped) else shown
    if not removed:
        return None
    original = page.result.text
    marker = marker_of(original)
    text = page.heading + signed(page, shown, footer(marker))
    if weight(original) - weight(text) < SAVING_MIN_WEIGHT or len(text) >= len(original):
        return None
    return Shortened(text, marker, removed)


def _without_repeats(
    page: Page, window: Window, mechanisms: tuple[str, ...], removed: dict[str, int]
) -> list[str]:
    paths = page.intent.paths if RANGE_CACHE in mechanisms else ()
    sources = [
        source
        for source in window.sources
        if HASH_DEDUPE in mechanisms or same_file(paths, source[1])
    ]
    hashes: list[int | None] = list(page.hashes)
    runs = find_runs(page.bodies, hashes, sources)
    # Reading each line for errors is the slow part, and most results repeat nothing.
    if runs and (kept := _must_stay(page)):
        for index in kept:
            hashes[index] = None
        runs = find_runs(page.bodies, hashes, sources)
    shown = page.lines.copy()
    for run in reversed(runs):
        start, end, source, _ = run
        mechanism = RANGE_CACHE if same_file(paths, source[1]) else HASH_DEDUPE
        notice = stand_in(page, run)
        if _credit(removed, mechanism, shown[start:end], notice):
            shown[start:end] = notice
    return shown


def _must_stay(page: Page) -> list[int]:
    lines, intent = page.lines, page.intent
    is_log_file = any(path.endswith(_LOG_FILES) for path in intent.paths)
    if intent.shows == READ and not (page.result.failed or is_log_file):
        if page.result.kind != "shell":
            return list(range(page.numbered or len(lines), len(lines)))  # The client's own notes.
        return [len(lines) - 1] if reports_error(lines[-1]) else []  # A client's exit status.
    is_error = may_be_error if intent.shows == LOG else reports_error
    # Two gaps of the same length need not have held the same text.
    return [index for index, line in enumerate(lines) if is_error(line) or OMITTED in line]


def _credit(removed: dict[str, int], mechanism: str, before: list[str], after: list[str]) -> bool:
    saving = weight("".join(before)) - weight("".join(after)) if before != after else 0
    if saving > 0:
        removed[mechanism] = removed.get(mechanism, 0) + saving
    return saving > 0
