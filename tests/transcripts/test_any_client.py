import copy
import json
import random

import msgspec
import pytest

from backend.common import json_width
from backend.transcripts.decoding import decode
from backend.transcripts.model import Entry, Facts, Usage
from backend.transcripts.parsing import CLIENTS
from backend.transcripts.values import unpacked
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.transcripts.sessions import SAMPLES, Session, lines, session_of, story

every_client = pytest.mark.parametrize("client", CLIENTS)
every_writer = pytest.mark.parametrize("writer", [ClaudeTranscript, CodexTranscript])
WRONG = [None, True, -1, 10**30, 1.5, "", "a\udcb2\x00", [], [None], [[1]], {}, {"type": []}]


def view(session):
    return session.entries, session.usage, session.facts


def contents(session):
    return [(e.key, e.kind, e.text, e.seen, e.call_id, e.files) for e in session.entries]


@every_writer
def test_a_whole_story(writer):
    session = session_of(story(writer))
    read, test, edit, write = session.of("tool_result")
    assert [entry.kind for entry in session.entries] == [
        *("user", "reasoning", *["tool_call", "tool_result"] * 4, "compaction", "assistant")
    ]
    assert [(f.path, f.start_line, f.end_line) for f in read.files] == [("/src/shop/cart.py", 4, 5)]
    assert (test.failed, test.exit_code, test.tool.target) == (True, 1, "pytest")
    assert edit.files[0].diff.endswith("@@\n-a\n+c\n")
    assert (write.files[0].how, write.files[0].diff) == ("create", "@@ -0,0 +1,1 @@\n+done\n")
    assert session.texts("compaction") == ["Rounding is fixed."]
    assert session.tokens == (10, 150)
    assert (session.facts.title, session.facts.branch) == ("Fix the rounding", "main")


@every_client
def test_any_cut_with_repeats_gives_the_same_session(client):
    rows, chance = SAMPLES[client], random.Random(3)
    whole = Session(client, *rows)
    for _ in range(25):
        cuts = sorted(chance.choices(range(len(rows) + 1), k=chance.randint(1, len(rows))))
        pieces = [rows[a:b] for a, b in zip([0, *cuts], [*cuts, len(rows)], strict=True)]
        session = Session(client)
        for piece in pieces:
            session.send(*piece)
        assert view(session) == view(whole)
        for piece in pieces:
            session.send(*piece, stream_id=2)
        assert (contents(session), session.tokens) == (contents(whole), whole.tokens)


@every_client
def test_bom_crlf_and_blank_lines_are_clean(client):
    saved = [line.replace(b"\n", b"\r\n") for line in lines(*SAMPLES[client])]
    saved[0] = b"\xef\xbb\xbf" * 2 + saved[0]
    assert view(Session(client, *saved, b"\r\n", b"")) == view(Session(client, *SAMPLES[client]))


@every_client
def test_bad_lines_are_counted_once_and_cost_no_other(client):
    deep = [b'{"a":' * n + b"1" + b"}" * n for n in (500, 10_000)]
    bad = [b"{", b"[1]", b"\xff\xfe\x00", b"null", b'{"type":"user","mess', *deep]
    clean, session = Session(client, *SAMPLES[client]), Session(client)
    for stream_id in (1, 2):
        session.send(SAMPLES[client][0], *bad, *SAMPLES[client][1:], stream_id=stream_id)
    assert [e.text for e in session.entries] == [e.text for e in clean.entries]
    assert session.facts.bad_records == len(bad)


def test_a_record_is_too_wide_by_its_values_and_not_by_its_text():
    marks = "{}," * (json_width.CONTAINERS_MAX + 1)
    wide = f'{{"a":[{marks}1]}}'
    assert decode(json.dumps({"a": f'"{marks}'}).encode()) == ([{"a": f'"{marks}'}], False)
    assert unpacked(wide) == wide
    numbers = '{"a":[' + "1," * (json_width.VALUES_MAX + 1) + "1]}"
    for raw in (wide.encode(), wide.encode("utf-16"), f'"{wide}'.encode(), numbers.encode()):
        assert decode(raw) == ([], True)


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@every_client
def test_wrong_types_anywhere_give_a_well_typed_session(client):
    chance = random.Random(5)
    for _ in range(120):
        rows = json.loads(json.dumps(SAMPLES[client]))
        for holder, key in chance.sample(list(slots(rows)), 6):
            holder[key] = copy.deepcopy(chance.choice(WRONG))
        cut = chance.randrange(len(rows))
        session = Session(client, *rows[:cut]).send(*rows[cut:]).send()
        found = (session.entries, list(session.usage.values()), session.facts)
        shape = tuple[list[Entry], list[Usage], Facts]
        assert msgspec.convert(msgspec.to_builtins(found), shape) == found


def test_spliced_records_are_recovered():
    first, second, third = lines(*ClaudeTranscript().user("one").user("two").user("three").rows)
    session = Session("claude-code", first[:-3] + first, second.rstrip() + third)
    assert session.texts("user") == ["one", "two", "three"]
    assert (session.facts.bad_records, len(session.entries)) == (1, 3)


@every_writer
@pytest.mark.parametrize("text", ["a\udcb2b", "\ud83d", "a\x00b", " 修复\r\n\u2028 "])
def test_text_is_exact_and_survives_in_the_state(writer, text):
    rows = writer().user(text + ".").shell(f"echo {text} > a", text).rows
    session = Session(writer.client, *rows[:-1]).send(rows[-1])
    assert session.texts("user") + session.texts("tool_result") == [text + ".", text]
    assert session.of("tool_result")[0].tool.target == f"echo {text} > a"


@every_writer
def test_two_devices_keep_both_branches(writer):
    here, there = story(writer).user("Now tax"), story(writer).wait(1)
    there._ids_made += 100
    there.user("Now shipping")
    session = Session(writer.client)
    for mine, theirs in zip(here.rows, there.rows, strict=True):
        session.send(mine).send(theirs, stream_id=2)
    assert session.texts("user") == ["Fix the rounding", "Now tax", "Now shipping"]
    assert all(result.tool for result in session.of("tool_result"))
    assert session.tokens == (10, 150)


@every_writer
def test_state_does_not_grow_with_the_session(writer):
    def state_after(turns):
        transcript = writer()
        for _ in range(turns):
            transcript.user("Again, please").shell("make", "ok").assistant("Done.")
        return len(session_of(transcript).state)

    assert state_after(300) < state_after(20) * 1.05


@every_writer
def test_hooks_end_a_session_until_it_goes_on(writer):
    transcript = writer().user("Start here")
    session = session_of(transcript).hook("PreCompact").hook("SessionEnd")
    assert (session.facts.ended, session.facts.compactions_announced) == (True, 1)
    assert not session.send(transcript.wait(600).user("More").rows[-1]).facts.ended


@every_client
def test_unknown_records_are_kept_whole(client):
    record = {"type": "hologram", "depth": 3}
    session = Session(client, record)
    assert [(entry.kind, entry.extra) for entry in session.entries] == [("unknown", record)]
    assert session.facts.unknown_records == {"hologram": 1}
