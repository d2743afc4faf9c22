import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend.dashboard.conversation.code import Highlighter
from backend.dashboard.conversation.markdown import render_markdown

TAGS = {"p", "br", "hr", "a", "span", "em", "strong", "s", "code", "pre", "ul", "ol", "li"}
TAGS |= {"blockquote", "div", "table", "thead", "tbody", "tr", "th", "td"}
ATTRIBUTES = {"class", "href", "rel", "target", "title", "start", "role", "tabindex", "aria-label"}
PIECES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "![a](https://x.test/a.png)"),
    *("[a](javascript:alert(1))", "[a](/sessions)", "[a](//x.test)", '[a](https://x.test "t")'),
    *('<https://x.test/"onclick=>', "|a|b|\n|:-:|--:|\n|1|2|", "```html\n", '```"><b>\n', "```"),
    *("\n", "\n\n", "# ", "> ", "1. ", "*", "`", "[", "](", ")", '"', "\x00", "\ud800", "&lt;"),
]


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        for name, value in attributes:
            assert name in ATTRIBUTES
            assert name != "href" or value.startswith("https://")


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_markdown_makes_only_harmless_html(text):
    Inspector().feed(render_markdown(text).encode().decode())


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://x.test/{'a' * 3000}\n\n" + "[a] " * 1000,
        "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250,
    ],
    ids=["references", "padded table"],
)
def test_small_markdown_cannot_make_a_vast_page(text):
    assert len(render_markdown(text)) < 2 * len(text)


@pytest.mark.parametrize("language", ["python", "a/b.tsx", "sh", "html", "php", "nonsense", ""])
def test_highlighting_changes_no_character(language):
    code = '\n\tif a < b: """x\n\n<i>&amp;""" # é\n'
    lines = Highlighter().lines(code, language)
    assert html.unescape(re.sub("</?span[^>]*>", "", "\n".join(lines))) == code


def test_a_diff_has_line_numbers_only_where_they_are_the_files():
    hunks = "@@ -10,2 +10,2 @@\n a\n-b\n+c\n@@ -40 +41 @@\n-d\n+e\n"
    rows = re.compile(r'<(\w+) data-line="(\d*)">(\w)')
    assert [
        "".join(row) for row in rows.findall(Highlighter().diff(hunks, "x", numbered=True))
    ] == [*("div10a", "del11b", "ins11c", "del40d", "ins41e")]
    assert not any(row[1] for row in rows.findall(Highlighter().diff(hunks, "x", numbered=False)))
