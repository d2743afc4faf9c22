"""Passes a session's recorded results through the compressor. Pure: it runs and calls nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct, field

from backend.common.text import storable
from backend.insights.replay.baseline import Baseline, as_the_hook_gets_it, baseline_of, seen_text
from backend.insights.replay.harm import Harm, Witness
from backend.insights.replay.tokens import count_tokens
from backend.transcripts import shell_syntax
from backend.transcripts.model import Action, Entry, Kind
from hooks_installer.compression import Shortened, Window, compress, may_have_cleared

# Raise it with any change to what is measured, as cached replays are keyed by it.
VERSION = 1
FILES_KEPT = 50
EXAMPLE_END_CHARS = 700

_PROGRAM = re.compile(r"(?:\S*/)?([\w.+-]{1,30})(?: ([a-z][a-z-]{1,20})(?!\S))?")
_HAS_SUBCOMMANDS = {"git", "go", "cargo", "npm", "pnpm", "yarn", "bun", "uv", "pip", "gh", "docker"}


class Tally(Struct):
    results: int = 0
    tokens: int = 0
    removed: int = 0

    def add(self, other: "Tally") -> None:
        self.results += other.results
        self.tokens += other.tokens
        self.removed += other.removed


class Example(Struct):
    """The largest saving of one mechanism."""

    command: str
    tokens: int
    removed: int
    before: str
    after: str


class Measurement(Struct):
    total: Tally = field(default_factory=Tally)
    live_removed: int = 0
    by_mechanism: dict[str, int] = {}
    by_command: dict[str, Tally] = {}
    by_file: dict[str, Tally] = {}
    harm: Harm = field(default_factory=Harm)
    examples: dict[str, Example] = {}


@dataclass
class _Context:
    witness: Witness
    window: Window
    live_window: Window
    at: datetime | None = None


class Simulation:
    """One configuration, followed twice: on every result, and on those that a hook can replace."""

    def __init__(self, client: str, mechanisms: Sequence[str]) -> None:
        self.client, self.mechanisms = client, tuple(mechanisms)
        self.measurement = Measurement()
        self.contexts: dict[str, _Context] = defaultdict(
            lambda: _Context(Witness(self.measurement.harm), Window(), Window())
        )

    def shown_live(self, entry: Entry, baseline: Baseline) -> Shortened | None:
        result = as_the_hook_gets_it(entry, self.client, baseline.result)
        if result is None:
            return None
        return compress(result, self.contexts[entry.agent].live_window, self.mechanisms)

    def result(self, entry: Entry, baseline: Baseline, tokens: int, arguments: object) -> None:
        context, measurement = self.contexts[entry.agent], self.measurement
        idle_seconds = (
            entry.at.timestamp() - context.at.timestamp() if entry.at and context.at else 0
        )
        if may_have_cleared(self.client, idle_seconds):
            context.window, context.live_window = Window(), Window()
        context.at = entry.at
        context.witness.edit(entry, arguments)
        shortened = compress(baseline.result, context.window, self.mechanisms)
        live = self.shown_live(entry, baseline)
        original = baseline.result.text
        context.witness.result(entry, original, shortened.text if shortened else original)
        removed = tokens - count_tokens(baseline.wrap(shortened.text)) if shortened else 0
        if live:
            same = shortened and shortened.text == live.text
            measurement.live_removed += (
                removed if same else tokens - count_tokens(baseline.wrap(live.text))
            )
        self.count(entry, Tally(1, tokens, removed))
        if shortened:
            self._credit(entry, original, shortened, tokens, removed)

    def count(self, entry: Entry, tally: Tally) -> None:
        self.measurement.total.add(tally)
        self.measurement.by_command.setdefault(command_of(entry), Tally()).add(tally)
        paths = {touch.path for touch in entry.files if touch.how == "read"}
        if len(paths) == 1:
            self.measurement.by_file.setdefault(storable(paths.pop()), Tally()).add(tally)

    def finish(self) -> Measurement:
        files = sorted(self.measurement.by_file.items(), key=lambda item: -item[1].removed)
        self.measurement.by_file = dict(files[:FILES_KEPT])
        return self.measurement

    def _credit(
        self, entry: Entry, original: str, shortened: Shortened, tokens: int, removed: int
    ) -> None:
        """Where mechanisms share a result, its saving is split by how much text each removed."""
        weights, credits = shortened.removed, self.measurement.by_mechanism
        main = max(weights, key=weights.__getitem__)
        shares = {name: removed * part // sum(weights.values()) for name, part in weights.items()}
        shares[main] += removed - sum(shares.values())
        for name, share in shares.items():
            credits[name] = credits.get(name, 0) + share
        best = self.measurement.examples.get(main)
        if removed > (best.removed if best else 0):
            self.measurement.examples[main] = Example(
                command_of(entry),
                tokens,
                removed,
                _ends(storable(original)),
                _ends(storable(shortened.text)),
            )


def replay(
    entries: Iterable[Entry], client: str, configs: Sequence[Sequence[str]]
) -> list[Measurement]:
    """One measurement for each configuration. Copied history is left to its source."""
    simulations = [Simulation(client, mechanisms) for mechanisms in configs]
    edit_arguments: dict[str, object] = {}
    for entry in entries:
        if entry.copied:
            continue
        if _starts_afresh(entry):
            for simulation in simulations:
                simulation.contexts.pop(entry.agent, None)
        elif entry.kind == Kind.TOOL_CALL and entry.tool and entry.tool.action == Action.EDIT:
            edit_arguments[entry.call_id] = entry.arguments
        elif entry.kind == Kind.TOOL_RESULT:
            arguments = edit_arguments.pop(entry.call_id, None)
            baseline, tokens = baseline_of(entry, client, arguments), count_tokens(seen_text(entry))
            for simulation in simulations:
                if entry.recalled:
                    simulation.count(entry, Tally(1, tokens))
                else:
                    simulation.result(entry, baseline, tokens, arguments)
    return [simulation.finish() for simulation in simulations]


def command_of(entry: Entry) -> str:
    """Such as `pytest` or `git diff`; for any other tool, its name."""
    if entry.tool is None:
        return "unknown"
    line = entry.tool.target[:500] if entry.tool.action == Action.SHELL else ""
    commands = (shell_syntax.unwrapped(command.words) for command in shell_syntax.split(line))
    found = _PROGRAM.match(next((" ".join(c) for c in commands if c and c[0] != "cd"), ""))
    if found is None:
        return storable(entry.tool.name[:80])
    return f"{found[1]} {found[2]}" if found[2] and found[1] in _HAS_SUBCOMMANDS else found[1]


def _starts_afresh(entry: Entry) -> bool:
    cleared = entry.kind == Kind.CONTEXT and "<command-name>/clear<" in entry.text[:200]
    return cleared or entry.kind == Kind.COMPACTION


def _ends(text: str) -> str:
    if len(text) <= 2 * EXAMPLE_END_CHARS:
        return text
    gap = f"\n… {len(text) - 2 * EXAMPLE_END_CHARS:,} characters left out of this example …\n"
    return text[:EXAMPLE_END_CHARS] + gap + text[-EXAMPLE_END_CHARS:]
