"""shell_compaction for searches and listings: a repeated path is said once, as a heading."""

from hooks_installer.compression.errors import reports_error

PREFIX_MIN_CHARS = 8


def under_headings(lines: list[str]) -> list[str]:
    # Context lines (`path-12-text`) can be split only where a match has named the path.
    paths = {line.partition(":")[0] for line in lines if ":" in line}
    paths = {path for path in paths if _is_path(path)}
    grouped: list[str] = []
    group: list[tuple[str, str]] = []
    heading = ""
    for line in [*lines, ""]:
        prefix, rest = (heading, line) if line == "--" and group else _split(line, paths)
        if prefix != heading or not prefix:
            if len(group) > 1:
                grouped += [heading, *(rest for _, rest in group)]
            else:
                grouped += [whole for whole, _ in group]
            heading, group = prefix, []
        if prefix:
            group.append((line, rest))
        else:
            grouped.append(line)
    return grouped[:-1]


def _split(line: str, paths: set[str]) -> tuple[str, str]:
    if reports_error(line):
        return "", line
    dash = line.find("-", 0, 300)
    while dash > 0:
        if line[:dash] in paths and line[dash + 1 :].partition("-")[0].isdigit():
            return f"{line[:dash]}:", line[dash + 1 :]
        dash = line.find("-", dash + 1, 300)
    path, colon, rest = line.partition(":")
    if colon and path in paths:
        return f"{path}:", rest if rest.partition(":")[0].isdigit() else f":{rest}"
    folder, _, name = line.rpartition("/")
    if name and not colon and _is_path(line) and len(folder) >= PREFIX_MIN_CHARS:
        return f"{folder}/", f"  {name}"
    return "", line


def _is_path(text: str) -> bool:
    plain = len(text) >= PREFIX_MIN_CHARS and " " not in text and "\t" not in text
    return plain and ("/" in text or "." in text)
