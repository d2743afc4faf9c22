import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hooks_installer.redaction import Redactor, check_pattern, env_secrets, escapes
from tests.support.secrets import made_up_secrets

REDACTOR = Redactor()
TOKEN = "gh" + "p_" + "a1B2" * 9
ENCODINGS = {
    "plain": lambda text: text,
    "field": lambda text: json.dumps({"toolUseResult": {"stdout": text}}),
    "document": lambda text: json.dumps({"items": [text]}, indent=2),
    "nested": lambda text: json.dumps({"arguments": json.dumps({"cmd": json.dumps([text])})}),
    "split lines": lambda text: json.dumps({"lines": text.split("\n")}, indent=1),
    "slashes": lambda text: json.dumps([text]).replace("/", "\\/"),
    "all escaped": lambda text: '["' + "".join(f"\\u{ord(char):04x}" for char in text) + '"]',
    "cut short": lambda text: json.dumps({"text": text + "\nmore"})[:-3],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_kind_of_secret_goes_in_every_encoding(encoding):
    for text, secret in made_up_secrets():
        if encoding == "split lines" and "\t" in text:
            continue
        data = ENCODINGS[encoding](text).encode()
        redacted, count = REDACTOR.records(data)
        shown = redacted.decode()
        if encoding not in ("plain", "cut short"):
            shown = json.dumps(json.loads(redacted))
        assert count and secret[-8:] not in shown and secret[:8] not in shown, text
        assert redacted.count(b"\n") == data.count(b"\n")
        assert REDACTOR.records(redacted) == (redacted, 0)


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "id 0c25e1f4-7b1a-4c53-9d0e-5a1f3b2c4d6e",
        'password = request.form["password"]',
        "def login(user, password: str, token: Optional[str] = None):",
        "connect(password=password, api_key=settings.API_KEY, token=next_token)",
        "interface Login { password: string; accessToken: AccessToken }",
        "DB_PASSWORD=${DB_PASSWORD} API_KEY=$API_KEY TOKEN=<your token>",
        'headers = {"Authorization": f"Bearer {token}"}',
        '{"input_tokens": 123456789, "max_tokens": 4096, "type": "password"}',
        "pip install sk-learn-compatible-estimators task-1234567890abcdefghijkl",
        "PWD=/home/ada/shop https://example.com:8080/a@b",
        'if line == "-----BEGIN PRIV' + 'ATE KEY-----": start_of_the_key = True',
    ],
)
def test_ordinary_text_stays(text):
    assert REDACTOR.text(text) == (text, 0)
    record = json.dumps({"text": text}).encode()
    assert REDACTOR.records(record) == (record, 0)


def test_only_the_secret_changes():
    around = (
        b'\xef\xbb\xbf{ "a" : "\\u00e9\\ud83d \xff\\n%s\\t", "n": 1.50 }\r\n\n{"broken\x00 %s\n'
    )
    marker = b"[REDACTED:github-token]"
    assert REDACTOR.records(around % (TOKEN.encode(), TOKEN.encode())) == (
        around % (marker, marker),
        2,
    )
    assert REDACTOR.text(f"\udcb2 {TOKEN}") == ("\udcb2 [REDACTED:github-token]", 1)


def test_a_field_is_secret_by_its_name():
    record = {"password": 'a"b\\c-9', "pin_password": 12345678, "Authorization": "Bearer a1b2c3d4"}
    assert json.loads(REDACTOR.records(json.dumps(record).encode())[0]) == {
        "password": "[REDACTED:password]",
        "pin_password": "[REDACTED:password]",
        "Authorization": "Bearer [REDACTED:authorization]",
    }


def test_own_patterns_and_values_see_decoded_text():
    redactor = Redactor([r"^ACME-(\d+)$", r"код\s\S+", r"\d{16}"], ['p"ä/ss w0rd'], builtin=False)
    record = [
        "ACME-1",
        "код\t7\nnext",
        4000123412341234,
        'p"ä/ss w0rd',
        "p%22%C3%A4%2Fss%20w0rd",
        TOKEN,
    ]
    custom, env = "[REDACTED:custom]", "[REDACTED:env]"
    redacted, count = redactor.records(json.dumps(record).encode())
    assert (json.loads(redacted), count) == (
        [custom, f"{custom}\nnext", custom, env, env, TOKEN],
        5,
    )


TEXTS = st.text('ab1"\\\n:,{}é😀 ', max_size=12)
VALUES = st.recursive(
    TEXTS | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner) | inner.map(json.dumps),
    max_leaves=6,
)
HOSTILE = [
    ".+",
    '"',
    r"\\",
    r"\d",
    "[A-Z]+",
    r"a\S*",
    '":.',
    r"[{}\[\],]",
    "true",
    r"(?s)b.*",
    "u00",
]


@settings(deadline=None, derandomize=True, max_examples=120)
@given(st.lists(VALUES, max_size=3), st.sampled_from(HOSTILE), st.booleans())
def test_json_stays_valid_whatever_a_pattern_matches(values, pattern, ascii_only):
    redactor = Redactor([pattern], builtin=False)
    data = "".join(json.dumps([value], ensure_ascii=ascii_only) + "\n" for value in values).encode()
    redacted, _ = redactor.records(data)
    assert len([json.loads(line) for line in redacted.split(b"\n")[:-1]]) == len(values)
    assert redactor.records(redacted) == (redacted, 0)


def test_a_long_line_is_read_in_windows(monkeypatch):
    monkeypatch.setattr(escapes, "WINDOW_BYTES", 5000)
    monkeypatch.setattr(escapes, "OVERLAP_BYTES", 200)
    data = json.dumps([("é\n" * 997 + TOKEN + " ") * 60]).encode()
    REDACTOR.text(TOKEN)
    tracemalloc.start()
    redacted, count = REDACTOR.records(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (redacted, count) == (data.replace(TOKEN.encode(), b"[REDACTED:github-token]"), 60)
    assert peak < 4 * len(data)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "missing"),
        (r"(?<=a)b", "look-around"),
        ("a*", "empty"),
        ("a" * 1001, "limit"),
        (r"a\C", "dot"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        check_pattern(pattern)


def test_env_secrets_are_the_values_worth_hiding():
    lines = [
        "\ufeffexport API_TOKEN=abc123xyz # staging",
        "",
        "# A comment",
        "PORT=8080",
        "DB_PASSWORD=postgres",
        "DB_HOST=db-7f3a9c2e1b8d4f6a.internal",
        "SESSION_SECRET = 'two words #1'",
        "DATABASE_URL=postgres://app:s3cr3t-pw@db/shop",
        'SIGNING_KEY="line-one',
        'line-two"',
        "OTHER_KEY=${API_TOKEN}",
        "VENDOR=q8Zr2Lx9Vb4Nm7Kc1Hs5Tg",
    ]
    assert env_secrets("\r\n".join(lines)) == [
        "abc123xyz",
        "two words #1",
        "s3cr3t-pw",
        "line-one\nline-two",
        "q8Zr2Lx9Vb4Nm7Kc1Hs5Tg",
    ]
