"""Lines that tell of a failure. No mechanism removes one."""

_REPORTS = (
    *("error:", "Error:", "ERROR", "ERR!", "error[", "error TS", "Exception:", "FAIL", "FATAL"),
    *("fatal:", "panic:", "panicked", "Traceback (", "No such file", "ermission denied"),
    *(": not found", "command not found", "exit code", "Exit code", "exit status", "exited with"),
)
_WORDS = (
    *("err", "fail", "fatal", "panic", "exception", "traceback", "assert", "warn", "expect"),
    *("denied", "refused", "not found", "no such", "cannot", "can't", "could not", "couldn't"),
    *("unable", "invalid", "undefined", "missing", "timeout", "timed out", "abort", "killed"),
    *(
        "fault",
        "critical",
        "conflict",
        "exit",
        "not ok",
        "caused by",
        "✗",
        "✕",
        "✖",
        "×",
        "❌",
        "●",
    ),
)
_FRAMES = ("E ", "at ", 'File "', "-->", "> ", "goroutine ")


def reports_error(line: str) -> bool:
    """The narrow test, for text such as diffs, where the word "error" is usually just code."""
    return any(map(line.__contains__, _REPORTS))


def may_be_error(line: str) -> bool:
    """The wide test, for a program's own output."""
    text = line.lstrip()
    if text.startswith(_FRAMES) or any(
        map(text.lower().replace("default", "").__contains__, _WORDS)
    ):
        return True
    place, _, rest = text.partition(":")
    return "." in place and " " not in place and rest[:1].isdigit()  # A compiler's file:line.
