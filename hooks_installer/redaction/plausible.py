"""Tells a secret from the code or placeholder that stands where one could."""

import re

# Longer values are judged by their start, which keeps these backtracking patterns cheap.
JUDGED_MAX_CHARS = 200

_PLACEHOLDER = re.compile(
    r"""(?ix) ^(?: \$[{(] | \$(?-i:[A-Z_]+|[a-z_]+|[A-Z][A-Z0-9]*_\w+)$ | \$env: | \#?\{ | <.*>
    | %\(|%\w+%$|%[sdvq]$ | \[REDACTED | \W*redacted | your[-_\ ] | (?:env|op|vault|arn): )
    | \$\{ | \{\{ | \.\.\. | … | \*\*\* | xxxx | placeholder | [-_]here$ | ^[\W_]*$"""
)
_NOT_A_VALUE = re.compile(
    r"(?i)(?:true|false|null|none|nil|undefined|string|str|bytes|text|number|boolean|required"
    r"|optional|hidden|empty|unset|missing|invalid|incorrect|include|omit|same-origin|await"
    r"|password|passwd|pass|pwd|secret|token|u?int\d*|\w+(?:Field|Type|Str))"
)
_EXPRESSION = re.compile(
    r"[&*!@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][A-Za-z_$]*\d{0,3})+!?$"
    r"|[&*!]?[A-Za-z_$][\w$.:?!>-]*[(\[<]|[(\[{<=>|~/\\]|\.\.?/"
)
_WORDS = re.compile(r"[&*_$@:-]*(?:[A-Za-z][a-z]+\d{0,3}|[A-Z]{2,}\d{0,3}|[-_./:]|v\d)++")
_ABOUT_SECRETS = re.compile(r"(?i)pass|pwd|secret|token|key|credential|hash")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PASSWORD_NAME = re.compile(r"(?i)(?:pass(?:word|wd|phrase)?|pwd)$")
_CREDENTIAL_NAME = re.compile(r"(?i)secret|key|auth|access|refresh|api|bearer|session")
_CURSOR_NAME = re.compile(r"(?i)(?:page|next|continuation|cancel\w*|progress|sync)[-_]?token$")


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value[:JUDGED_MAX_CHARS]) or _NOT_A_VALUE.fullmatch(value))


def is_random(value: str) -> bool:
    """Whether it looks generated, rather than made of words."""
    value = value[:JUDGED_MAX_CHARS]
    if len(value) < 8 or " " in value or "://" in value or not value.isascii():
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    short_pieces = len(pieces) * 3.2 > len(value)
    return short_pieces or (not _WORDS.fullmatch(value) and any(map(str.isdigit, value)))


def is_assigned_secret(name: str, operator: str, value: str, *, quoted: bool, after: str) -> bool:
    """Judges `name operator value`, where `after` is the character that follows the value."""
    value = value[:JUDGED_MAX_CHARS]
    if is_placeholder(value) or _CURSOR_NAME.search(name) or name in ("PWD", "OLDPWD", "PASS"):
        return False
    if not quoted and _EXPRESSION.match(value) and not _is_base64(value):
        return False
    setting = name.isupper() and operator == "="
    if _PASSWORD_NAME.search(name):
        return _is_password(value, operator, quoted=quoted, setting=setting, after=after)
    if _UUID.fullmatch(value):
        return setting or bool(_CREDENTIAL_NAME.search(name))
    if is_random(value):
        return True
    chosen = setting or (quoted and "secret" in name.lower())
    return chosen and len(value) >= 8 and not (" " in value or _is_name(value) or "://" in value)


def _is_password(value: str, operator: str, *, quoted: bool, setting: bool, after: str) -> bool:
    if len(value) < 4 or _is_name(value) or value.startswith(("/", "~/", "./")):
        return False
    if quoted:
        label = " " in value and (_ABOUT_SECRETS.search(value) or not value[0].isalnum())
        return not (label or value[0] in ",:)]} " or (value.isalpha() and not value.isascii()))
    if setting or (operator == "=" and after == ";" and not _ABOUT_SECRETS.search(value)):
        return True  # A variable of the environment, or a part of a connection string.
    if not value.isascii() and not any(map(str.isdigit, value)):
        return False
    if not value.replace("_", "").isalpha():
        return not (value.isdigit() and len(value) < 6)
    # A bare word is a variable in code, and prose when more words follow it.
    if "_" in value or not value.islower() or _ABOUT_SECRETS.search(value):
        return is_random(value)
    if operator == "=":
        return after not in (",", ")") and len(value) >= 6
    return operator.strip() == ":" and after in ("", "\n", "\r") and len(value) >= 8


def _is_name(value: str) -> bool:
    """Such as DB_PASSWORD or apiKey: the name of a secret, not the secret."""
    if not _ABOUT_SECRETS.search(value):
        return False
    return bool(re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+|[a-z]+(?:[A-Z][a-z]+)+", value))


def _is_base64(value: str) -> bool:
    return len(value) >= 32 and value.count("/") < 4 and bool(re.fullmatch(r"[\w+/]+=*", value))
