"""What must hold for any bytes. Each target comes with inputs to start from."""

import json

from backend.common import jsonio
from backend.transcripts import parsing
from backend.transcripts.model import Entry, Facts, Records, Usage
from hooks_installer.compression import Result, Window, compress, find_marker
from hooks_installer.redaction import Redactor
from tests.support import outputs
from tests.support.secrets import made_up_secrets
from tests.transcripts.sessions import SAMPLES, lines

CLIENTS = sorted(parsing.CLIENTS)
STREAMS = ("transcript", "hooks", "store", "side/output.txt")
REDACTOR = Redactor(["ACME-[0-9]+"], ["a long secret value"])
SEPARATOR = b"\n====\n"


def parsers(data):
    """The first byte chooses the client and the stream. Whatever is parsed can be stored."""
    choice, rows = data[0] if data else 0, data[1:].split(b"\n")
    client, stream = CLIENTS[choice % len(CLIENTS)], STREAMS[choice // len(CLIENTS) % len(STREAMS)]
    state, half = None, len(rows) // 2
    for first, items in ((0, rows[:half]), (half, rows[half:])):
        parsed = parsing.parse(client, state, [Records(stream, 1, first, items)], source_id="s")
        state = parsed.state
        jsonio.load_as(jsonio.dumps(parsed.facts), Facts)
        jsonio.load_as(jsonio.dumps(parsed.entries), list[Entry])
        jsonio.load_as(jsonio.dumps(parsed.usage), list[Usage])


def _is_json(line):
    try:
        json.loads(line.decode())
    except (ValueError, RecursionError):
        return False
    return True


def redactor(data):
    redacted, count = REDACTOR.records(data)
    assert count or redacted == data
    for before, after in zip(data.split(b"\n"), redacted.split(b"\n"), strict=True):
        assert _is_json(after) or not _is_json(before) or b"\n" in data.strip()


def compressors(data):
    """Results in one context, each a line with its command and then its text."""
    window = Window()
    for part in data.split(SEPARATOR)[:8]:
        target, _, text = part.decode(errors="replace").partition("\n")
        kind = "read" if target.startswith("/") else "shell"
        result = Result(kind, target, text, failed="!" in target, renumbered="#" in target)
        if shortened := compress(result, window):
            assert len(shortened.text) < len(text) and find_marker(shortened.text)


def _transcripts():
    for client, rows in SAMPLES.items():
        yield bytes([CLIENTS.index(client)]) + b"".join(lines(*rows))


def _secrets():
    for text, _ in made_up_secrets():
        yield json.dumps({"text": text, "nested": json.dumps([text])}).encode()


def _results():
    code = outputs.source(lines=20)
    yield f"cat cart.py\n{code}\n====\nsed -n 3,18p cart.py\n{code}".encode()
    yield SEPARATOR.join([f"/cart.py\n{outputs.numbered(code)}".encode()] * 3)
    yield f"pytest -v\n{outputs.passing_tests(20)}".encode()


TARGETS = {
    "parsers": (parsers, _transcripts),
    "redactor": (redactor, _secrets),
    "compressors": (compressors, _results),
}
