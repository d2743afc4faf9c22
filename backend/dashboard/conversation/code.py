"""Highlighted code and diffs."""

import re
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Lexers are regular expressions, and some are slow on long input: beyond these, code is plain.
BLOCK_MAX_CHARS = 12_000
LINE_MAX_CHARS = 400
PAGE_MAX_CHARS = 16_000

_ALIASES = {
    "python": "py pyi python3",
    "javascript": "js mjs cjs jsx",
    "typescript": "ts tsx mts",
    "bash": "sh shell zsh",
    "json": "jsonl jsonc",
    "yaml": "yml",
    "rust": "rs",
    "ruby": "rb",
    "cpp": "c h cc hpp c++",
    "csharp": "cs",
    "kotlin": "kt kts",
    "html": "xml svg vue svelte",
    "css": "scss",
    "diff": "patch",
    "docker": "dockerfile",
    "terraform": "tf hcl",
    **dict.fromkeys(("go", "java", "php", "sql", "swift", "toml"), ""),
}
_LANGUAGES = {alias: name for name, more in _ALIASES.items() for alias in (name, *more.split())}
_CLASSES = {
    "Comment": "t-comment",
    "Keyword": "t-keyword",
    "Operator.Word": "t-keyword",
    "Literal.String": "t-string",
    "Literal.Number": "t-constant",
    "Name.Builtin": "t-constant",
    "Name.Tag": "t-constant",
    "Name.Function": "t-name",
    "Name.Class": "t-name",
    "Name.Decorator": "t-name",
    "Generic.Inserted": "good",
    "Generic.Deleted": "bad",
}
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, stripnl=False, startinline=True)


@cache
def _class_of(token: tuple[str, ...]) -> str | None:
    return _CLASSES.get(".".join(token[:2])) or _CLASSES.get("".join(token[:1]))


@dataclass
class Highlighter:
    """Serves one response, and stops colouring when that has cost enough."""

    chars_left: int = PAGE_MAX_CHARS

    def lines(self, code: str, language: str) -> list[str]:
        """HTML for each line. `language` may also be a file's name."""
        code = code.replace("\r", "")
        plain = code.split("\n")
        known = _LANGUAGES.get(re.split(r"[./]", language.lower())[-1])
        is_short = len(code) <= min(self.chars_left, BLOCK_MAX_CHARS)
        if not (known and is_short and max(map(len, plain)) <= LINE_MAX_CHARS):
            return [escape(line) for line in plain]
        self.chars_left -= len(code)
        lines = [""]
        for token, text in _lexer(known).get_tokens(code + "\n"):
            name = _class_of(token)
            for index, part in enumerate(escape(text).split("\n")):
                if index:
                    lines.append("")
                lines[-1] += f'<span class="{name}">{part}</span>' if name and part else part
        return lines[: len(plain)]

    def block(self, code: str, language: str = "") -> SafeString:
        lines = "\n".join(self.lines(code.rstrip("\n"), language))
        return mark_safe(f"<pre><code>{lines}</code></pre>")

    def diff(self, hunks: str, path: str, *, numbered: bool) -> SafeString:
        """`numbered` says that the hunks count the file's own lines, not those of a snippet."""
        source = hunks.rstrip("\n").split("\n")
        code = "\n".join("" if line.startswith(("@@", "\\")) else line[1:] for line in source)
        rows: list[str] = []
        old = new = 0
        for line, html in zip(source, self.lines(code, path), strict=False):
            if line.startswith(("@@", "\\")):
                if hunk := _HUNK.match(line):
                    old, new = int(hunk[1]), int(hunk[2])
                if rows:
                    rows.append(f'<div class="hunk">{escape(line) if numbered else "⋯"}</div>')
                continue
            tag = {"+": "ins", "-": "del"}.get(line[:1], "div")
            number = (old if tag == "del" else new) if numbered else ""
            rows.append(f'<{tag} data-line="{number}">{html}</{tag}>')
            old, new = old + (tag != "ins"), new + (tag != "del")
        return mark_safe(f'<div class="diff">{"".join(rows)}</div>')

    def excerpt(self, changed: str, path: str) -> SafeString:
        """Some changed lines, among which any other line is a remark."""
        lines = changed.split("\n")
        edits = "\n".join(line for line in lines if line.startswith(("+", "-")))
        remarks = " ".join(line for line in lines if not line.startswith(("+", "-")))
        html = self.diff(edits, path, numbered=False) if edits else SafeString()
        return html + format_html('<pre class="muted">{}</pre>', remarks) if remarks else html


def count_changes(hunks: str) -> tuple[int, int]:
    """Lines added and removed."""
    lines = "\n" + hunks
    return lines.count("\n+"), lines.count("\n-")
