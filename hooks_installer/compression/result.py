"""A tool's result, as the mechanisms see it."""


class Result:
    """`kind` is read, shell, search, edit or other; `target` is a read's path or a command.

    `renumbered` means that the client numbers a read's lines after the hook has run, so a line can
    keep its number only by keeping its place. `written` is the text that an edit's own call holds.
    """

    __slots__ = ("failed", "first_line", "kind", "renumbered", "target", "text", "written")

    def __init__(
        self,
        kind: str,
        target: str,
        text: str,
        *,
        failed: bool = False,
        first_line: int = 1,
        renumbered: bool = False,
        written: str = "",
    ) -> None:
        self.kind = kind
        self.target = target
        self.text = text
        self.failed = failed
        self.first_line = first_line
        self.renumbered = renumbered
        self.written = written


def split_number(line: str) -> tuple[int, str]:
    """A line's number as `cat -n`, `nl` or a client prints it (else 0), and its text."""
    indented = line.lstrip(" ")
    rest = indented.lstrip("0123456789")
    digits = len(indented) - len(rest)
    if 0 < digits < 10 and rest[:1] in ("\t", "→", ""):
        return int(indented[:digits]), rest[1:]
    return 0, line


_NOT_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def weight(text: str) -> int:
    """A stand-in for tokens that is not fooled by indentation or rules of dashes."""
    return len(text.encode(errors="surrogatepass").translate(None, _NOT_WORDS))
