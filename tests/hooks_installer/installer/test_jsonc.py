import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hooks_installer.installer.jsonc import Document

TRIVIA = st.sampled_from(["", " ", "\n", "\r\n  ", "\n\n\t", ' // "a", }\n', "/* ], */"])
VALUES = st.recursive(
    st.sampled_from([None, 1.5, "// no comment", 'a"}']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abé"), inner),
    max_leaves=4,
)


def spell(value, draw):
    """JSON as people write it: comments, odd spacing and trailing commas."""
    if isinstance(value, dict):
        members = [f'"{name}"{draw(TRIVIA)}:{spell(item, draw)}' for name, item in value.items()]
    elif isinstance(value, list):
        members = [spell(item, draw) for item in value]
    else:
        return json.dumps(value)
    inside = ",".join(draw(TRIVIA) + member + draw(TRIVIA) for member in members)
    inside += ("," if members and draw(st.booleans()) else "") + draw(TRIVIA)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(st.lists(VALUES, max_size=2), st.dictionaries(st.sampled_from("ab"), VALUES), st.data())
def test_removing_what_was_added_gives_back_the_same_text(items, fields, data):
    text = data.draw(TRIVIA) + spell({"list": items, "object": fields}, data.draw) + "\n"
    document = Document(text)
    paths = [("list", len(items)), ("object", "ours"), ("object", "too"), ("ours",)]
    for path in paths:
        document.set(path, {"x": [1]})
    ours = {"x": [1]}
    expected = {"list": [*items, ours], "object": fields | {"ours": ours, "too": ours}}
    assert Document(document.text).value == expected | {"ours": ours}
    for path in data.draw(st.permutations(paths)):
        document.remove(path)
    assert document.text == text
