"""Markdown from a transcript: no HTML, no images, and links only to the web."""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from backend.common.text import storable
from backend.dashboard.conversation.code import Highlighter

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Past these, text is shown as it was typed. Short rows are padded, so a small table can be vast.
MAX_CHARS = 60_000
TABLE_MAX_CELLS = 20_000

_LINK = '<a href="{}" rel="noopener noreferrer nofollow" target="_blank">'
# A message's headings are not the page's, and a cell's alignment would be an inline style.
_FIXED = {
    "heading_open": '<p class="heading">',
    "heading_close": "</p>",
    "table_open": '<div class="table" role="group" tabindex="0" aria-label="Table"><table>',
    "table_close": "</table></div>",
    "th_open": "<th>",
    "td_open": "<td>",
}


def _is_on_the_web(url: str) -> bool:
    return url.lower().startswith(("https://", "http://"))


def _rule(renderer: Any, tokens: "Sequence[Token]", index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    match token.type:
        case "link_open":
            url = str(token.attrs["href"])
            env["in_link"] = _is_on_the_web(url)
            return (_LINK if env["in_link"] else '<span title="{}">').format(escape(url))
        case "link_close":
            return "</a>" if env["in_link"] else "</span>"
        case "image":
            address = escape(str(token.attrs["src"])[:200])
            return f'<span class="muted" title="{address}">[image: {escape(token.content)}]</span>'
        case "fence":
            language = token.info.strip().partition(" ")[0]
            return str(env["highlighter"].block(token.content, language))
    return _FIXED[token.type]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    # A reference can repeat one long address thousands of times.
    parser.enable(["table", "strikethrough"]).disable("reference")
    for name in (*_FIXED, "link_open", "link_close", "image", "fence"):
        parser.add_render_rule(name, _rule)
    return parser


def render_markdown(text: str, highlighter: Highlighter | None = None) -> SafeString:
    text = storable(text)
    lines = text.splitlines() or [""]
    cells = max(line.count("|") for line in lines) * len(lines)
    if len(text) > MAX_CHARS or cells > TABLE_MAX_CELLS:
        return format_html('<p class="lines">{}</p>', text)
    html: str = _parser().render(text, {"highlighter": highlighter or Highlighter()})
    return mark_safe(html)
