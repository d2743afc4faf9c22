"""The secret values in a .env file."""

import re

from hooks_installer.redaction.plausible import is_placeholder, is_random

# A shorter value would be found in ordinary text, all over the session.
VALUE_MIN_CHARS = 6
UNNAMED_VALUE_MIN_CHARS = 20

_SETTING = re.compile(
    r"""(?mx) ^[ \t]*+ (?:\#[ \t]*+)? (?:export[ \t]++)? ([\w.-]++) [ \t]*+[=:][ \t]*+
    (?: "((?:[^"\\]|\\.){0,16384})" | '([^']{0,16384})' | `([^`]{0,16384})` | (.*) )"""
)
_SECRET_NAME = re.compile(
    r"(?i)secret|passw|passphrase|credential|apikey"
    r"|(?:^|[_.-])(?:token|key|pass|pwd|pw|salt|pepper|auth|dsn|webhook|pat|cookie)(?:$|[_.-])"
)
_PUBLIC_NAME = re.compile(
    r"(?i)(?:^|_)(?:id|sha|commit|hash|version|model|region|host|name|user|username|path|file|dir"
    r"|bucket|image|provider|mode|type|method|domain|email|ttl|header|prefix)$"
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_COMMON_WORD = re.compile(r"[a-z]{1,11}|\d{1,7}")


def env_secrets(dotenv_text: str) -> list[str]:
    """Values worth hiding wherever they appear. Ports, hosts and words like `postgres` are not."""
    text = dotenv_text.lstrip("\ufeff").replace("\r\n", "\n")
    found: list[str] = []
    for name, double, single, backtick, bare in _SETTING.findall(text):
        value = double or single or backtick or re.split(r"\s#", " " + bare)[0].strip()
        found += _URL_PASSWORD.findall(value)
        if _is_secret(name, value):
            found += [value, double.replace("\\n", "\n").replace('\\"', '"')]
    return [
        value
        for value in dict.fromkeys(found)
        if len(value) >= VALUE_MIN_CHARS
        and not is_placeholder(value)
        and not _COMMON_WORD.fullmatch(value)
    ]


def _is_secret(name: str, value: str) -> bool:
    if _PUBLIC_NAME.search(name):
        return False
    if "://" in value:
        return bool(re.search(r"(?i)webhook|dsn|secret", name))
    if _SECRET_NAME.search(name):
        return True
    generated = len(value) >= UNNAMED_VALUE_MIN_CHARS and is_random(value)
    return generated and not value.startswith(("/", "./", "~"))
