"""range_cache and hash_dedupe: both find runs of lines that the agent has already been shown."""

from hooks_installer.compression.result import weight
from hooks_installer.compression.window import Source

RUN_MIN_LINES = 3
# In letters and digits. A notice costs about 40, and a gap makes the text harder to follow.
RUN_MIN_WEIGHT = 110
# A few very long lines are worth a notice too.
FEW_LINES_MIN_WEIGHT = 400
# A line such as `return nil` occurs everywhere; only its first and last places are tried.
PLACES_TRIED = 4

# Lines `start` to `end` of the result are the source's lines from `at`.
Run = tuple[int, int, Source, int]


def find_runs(lines: list[str], hashes: list[int | None], sources: list[Source]) -> list[Run]:
    """A line whose hash is None is never part of a run."""
    seeds = {found for line, found in zip(lines, hashes, strict=True) if line.strip(" \t{}()[],;")}
    places: dict[int | None, list[tuple[Source, int]]] = {}
    for source in sources:
        if not seeds.isdisjoint(source[3]):
            for at, found in enumerate(source[3]):
                if found in seeds:
                    places.setdefault(found, []).append((source, at))
    runs: list[Run] = []
    index = floor = 0
    while index < len(lines):
        candidates = places.get(hashes[index])
        index += 1
        if not candidates:
            continue
        tried = candidates[-PLACES_TRIED:][::-1] + candidates[:-PLACES_TRIED][:PLACES_TRIED]
        run = max(
            (_extended(hashes, index - 1, floor, source, at) for source, at in tried),
            key=lambda run: run[1] - run[0],
        )
        start, end = run[:2]
        needed = RUN_MIN_WEIGHT if end - start >= RUN_MIN_LINES else FEW_LINES_MIN_WEIGHT
        if weight("".join(lines[start:end])) >= needed:
            runs.append(run)
            floor = end
        index = end
    return runs


def _extended(hashes: list[int | None], index: int, floor: int, source: Source, at: int) -> Run:
    earlier, shift = source[3], at - index
    start, end = index, index + 1
    while start > max(floor, -shift) and hashes[start - 1] == earlier[start - 1 + shift]:
        start -= 1
    limit = min(len(hashes), len(earlier) - shift)
    while end < limit and hashes[end] == earlier[end + shift]:
        end += 1
    return start, end, source, start + shift


def same_file(paths: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """One may be relative. The lines themselves are compared too, so a namesake does no harm."""
    return any(
        f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
        for one in paths
        for other in others
    )
