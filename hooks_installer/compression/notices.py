"""What the model reads in place of lines that it has already been shown."""

from hooks_installer.compression.page import Page
from hooks_installer.compression.repeats import Run, same_file
from hooks_installer.compression.result import split_number


def stand_in(page: Page, run: Run) -> list[str]:
    start, end, (label, paths, source_first_line, earlier), at = run
    before: list[str] = []
    after: list[str] = []
    if end > page.numbered:
        # With no numbers in view, the run's own first and last lines show where it lies.
        if (start or at) and end - start > 2:
            before, start, at = [page.lines[start]], start + 1, at + 1
        if (end < len(page.lines) or at + end - start < len(earlier)) and end - start > 2:
            after, end = [page.lines[end - 1]], end - 1
    numbers_known = page.first_line and (end <= page.numbered or not page.numbered)
    here = _span(page.first_line + start, end - start) if numbers_known else ""
    there = _span(source_first_line + at, end - start) if source_first_line else ""
    subject = here or f"{end - start} lines"
    if len(page.intent.paths) == 1 and same_file(page.intent.paths, paths):
        moved = f" as {there}" if there not in ("", here) else ""
        notice = f"[{subject} unchanged, shown earlier{moved}]"
    else:
        notice = f"[{subject} same as {there + ' of' if there else 'in'} {label} above]"
    if page.result.renumbered and end <= page.numbered:
        return _in_place(page, notice, start, end)
    return [*before, notice, *after]


def signed(page: Page, shown: list[str], footer: str) -> str:
    if not (page.result.renumbered and page.numbered):
        return "\n".join([*shown, footer])
    # A line of its own would be given a number, as if the file held it.
    original = set(page.lines)
    first_notice = next(index for index, line in enumerate(shown) if line not in original)
    shown[first_notice] += f" {footer}"
    return "\n".join(shown)


def _in_place(page: Page, notice: str, start: int, end: int) -> list[str]:
    """Empty lines hold the numbers of what follows, except at either end of the read."""
    if end == page.numbered:
        end = start + 1
    elif start == 0:
        start = end - 1
    numbers = [line.removesuffix(split_number(line)[1]) for line in page.lines[start:end]]
    return [numbers[0] + notice, *numbers[1:]]


def _span(first: int, count: int) -> str:
    return f"lines {first}-{first + count - 1}"
