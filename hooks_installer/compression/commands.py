"""What a command line asks to see. Commands are only read here, never changed or run."""

# A longer command is a script, whose output is left whole.
COMMAND_MAX_CHARS = 8000

# What a result shows: only files; files or diffs among other things; matching lines; paths; or
# whatever a program prints.
READ, TEXT, SEARCH, LISTING, LOG = "read", "text", "search", "listing", "log"

_READERS = frozenset(["cat", "sed", "head", "tail", "nl", "bat", "type", "get-content", "gc"])
_PRINTERS = _READERS | {
    *("awk", "less", "more", "tac", "cut", "jq", "yq", "xxd", "od", "hexdump", "zcat", "batcat"),
    *("diff", "colordiff", "sort", "uniq", "perl", "pr", "column", "strings", "pdftotext", "man"),
}
_SEARCHERS = frozenset(["grep", "egrep", "fgrep", "rg", "ag", "ack"])
_LISTERS = frozenset(["find", "fd", "ls", "tree"])
_SILENT = frozenset(["cd", "pushd", "popd", "export", "set", "true", "echo", "printf", "pwd", "wc"])
_WRAPPERS = frozenset(["sudo", "env", "time", "command", "do", "then", "else", "{", "!", "nice"])
_SHELLS = frozenset(["sh", "bash", "zsh", "dash", "pwsh", "powershell"])
_VERSION_CONTROL = frozenset(["git", "gh", "glab", "hg", "jj", "svn"])
_SHOWS_TEXT = frozenset(
    ["diff", "show", "blame", "cat-file", "-p", "--patch", "format-patch", "range-diff", "view"]
)
_OPENS_A_FILE = ("open(", "read_text", "readFile", "File.read", "getsource")


class Intent:
    __slots__ = ("first_line", "numbers", "paths", "shows")

    def __init__(
        self, shows: str, paths: tuple[str, ...] = (), first_line: int = 0, numbers: bool = False
    ) -> None:
        self.shows = shows
        self.paths = paths
        self.first_line = first_line  # 0 where it cannot be told.
        self.numbers = numbers  # Whether any numbers in the margin are not the file's own text.


def intent_of(command: str) -> Intent:
    if len(command) > COMMAND_MAX_CHARS or any(call in command for call in _OPENS_A_FILE):
        return Intent(TEXT)
    pipelines = _pipelines(command)
    intents = [found for pipeline in pipelines if (found := _of_pipeline(pipeline))]
    kinds = {intent.shows for intent in intents}
    if len(intents) == 1 and all(line[0][0] == "cd" for line in pipelines[:-1]):
        return intents[0]
    if kinds == {READ}:
        return Intent(READ, tuple(path for intent in intents for path in intent.paths))
    if kinds & {READ, TEXT}:
        return Intent(TEXT)
    return Intent(SEARCH if SEARCH in kinds else LISTING if kinds == {LISTING} else LOG)


def _of_pipeline(pipeline: list[list[str]]) -> Intent | None:
    (program, *arguments), *filters = pipeline
    if program in _SHELLS and len(arguments) > 1 and arguments[-2].lower().endswith(("c", "mand")):
        return intent_of(arguments[-1])
    if program in _SILENT or (program == "cat" and not filters and {">", "<<"} & set(arguments)):
        return None
    if program == "sed" and any(word.startswith("-i") for word in arguments):
        return None
    if program in _READERS and all(stage[0] in _READERS for stage in filters):
        paths = _operands(pipeline[0])
        first = [_first_line(stage) for stage in pipeline]
        known = len(paths) == 1 and all(first) and not any(sign in paths[0] for sign in "*?${")
        numbers = any(stage[0] == "nl" or stage[:2] == ["cat", "-n"] for stage in pipeline)
        return Intent(READ, paths, sum(first) - len(first) + 1 if known else 0, numbers)
    # `xargs cat`, `docker exec box cat`, `ssh host 'cat file'`: another program runs the reader.
    handed_on = [*arguments, *(word for stage in filters if stage[0] == "xargs" for word in stage)]
    runs = {word.partition(" ")[0] for word in handed_on}
    if program in _PRINTERS or (
        runs & (_READERS - {"type", "gc"}) and program not in ("rg", "grep")
    ):
        return Intent(TEXT)
    if (
        program in _VERSION_CONTROL
        and _SHOWS_TEXT.intersection(arguments)
        and "run" not in arguments
    ):
        return Intent(TEXT)
    if program in _SEARCHERS or runs & {"grep", "rg"}:
        return Intent(SEARCH)
    return Intent(LISTING if program in _LISTERS or "ls-files" in runs else LOG)


def _operands(stage: list[str]) -> tuple[str, ...]:
    words = stage[1 : stage.index(">")] if ">" in stage else stage[1:]
    named = [word for word in words if not word.startswith("-") and not word.lstrip("+").isdigit()]
    return tuple(path.removeprefix("./") for path in named[stage[0] == "sed" :])


def _first_line(stage: list[str]) -> int:
    """The number, in its input, of the first line that this stage prints; 0 if lines may skip."""
    options = [word for word in stage[1:] if word.startswith("-")]
    if stage[0] == "sed":
        script = stage[2] if stage[1:2] == ["-n"] and len(stage) > 2 else ""
        first, _, last = script.removesuffix("p").partition(",")
        simple = script.endswith("p") and options == ["-n"] and not last.strip("0123456789$+")
        return _number(first) if simple else 0
    if stage[0] == "tail":
        return _number(" ".join(stage).partition("+")[2].partition(" ")[0]) * ("-c" not in options)
    return int(stage[0] in ("head", "nl") or not options)


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def _pipelines(command: str) -> list[list[list[str]]]:
    pipelines: list[list[list[str]]] = [[]]
    stage: list[str] = []
    for word, is_operator in [*_words(command), (";", True)]:
        if not is_operator:
            if stage:
                stage.append(word)
            elif word not in _WRAPPERS and not ("=" in word and word.split("=")[0].isidentifier()):
                stage.append(word.rpartition("/")[2].lower())
            continue
        if stage:
            pipelines[-1].append(stage)
            stage = []
        if word != "|":
            pipelines.append([])
    return [pipeline for pipeline in pipelines if pipeline]


def _words(command: str) -> list[tuple[str, bool]]:
    """Words and operators, roughly as a shell reads them. `shlex` would import `re`."""
    for joined in ("2>&1", "2>/dev/null", "2> /dev/null", "\\\n"):
        command = command.replace(joined, " ")
    words: list[tuple[str, bool]] = []
    word = quote = ""
    characters = iter(command.replace(" || ", " ; ").replace("<<", " << "))
    for character in characters:
        if character == "\\" and quote != "'":
            word += next(characters, "")
        elif quote:
            word, quote = (word, "") if character == quote else (word + character, quote)
        elif character in "'\"":
            quote = character
        elif character in " \t\n;&|()>":
            words += [(word, False)] if word else []
            words += [(character, character != ">")] if character not in " \t" else []
            word = ""
        else:
            word += character
    return [*words, (word, False)] if word else words
