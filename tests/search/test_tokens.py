from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from backend.search import passages, tokens
from backend.search.highlights import excerpt
from backend.search.query import parse

texts = st.text(st.characters() | st.sampled_from(" \n_.-'\\aB1é身"), max_size=40)


@settings(deadline=None, derandomize=True, max_examples=150, database=None)
@given(texts)
def test_any_text_is_safe_to_index_and_finds_itself(text):
    lexemes = tokens.lexemes(text)
    assert all(0 < len(lexeme) <= 64 and not set(lexeme) & set(" '\\\0:") for lexeme in lexemes)
    query = parse(text)
    assert all(term.forms[0] in lexemes for term in query.terms if not term.is_join)
    shown = excerpt(text, query, 20)
    assert "".join(piece for piece, _ in shown.pieces()) == shown.text


def test_passages_overlap_and_cover_the_ends_of_a_huge_text():
    for text in ("word " * 2000, "x" * 5000):
        spans = list(passages.spans(text))
        assert (spans[0][0], spans[-1][1]) == (0, len(text))
        assert all(
            end - start >= passages.OVERLAP_CHARS for (_, end), (start, _) in pairwise(spans)
        )
    spans = list(passages.spans("x" * 3 * passages.INDEXED_MAX_CHARS))
    assert spans[-1][1] == 3 * passages.INDEXED_MAX_CHARS
    assert sum(end - start for start, end in spans) < 1.2 * passages.INDEXED_MAX_CHARS
