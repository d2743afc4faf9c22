"""The built-in kinds of secret."""

from collections.abc import Callable
from typing import Any, NamedTuple

from hooks_installer.redaction.plausible import is_assigned_secret, is_placeholder, is_random


class Rule(NamedTuple):
    kind: str
    # Matches decoded text. The secret is the last group that took part, else the whole match.
    pattern: str
    # Occurs in every match, however many times that text has been escaped as JSON.
    hint: str
    accepts: Callable[[Any], bool] | None = None


def _text(found: bytes | None) -> str:
    return (found or b"").decode(errors="replace")


def _is_filled_in(match: Any) -> bool:
    return not is_placeholder(_text(match.group(match.lastindex or 0)))


def _is_generated(match: Any) -> bool:
    """`sk-learn-compatible-estimator` has a key's prefix, but is made of words."""
    tail = _text(match.group())[3:]
    return is_random(tail) or max(map(len, tail.replace("_", "-").split("-"))) >= 20


def _is_credential(match: Any) -> bool:
    value = _text(match.group(match.lastindex))
    return not is_placeholder(value) and (is_random(value) or any(map(str.isdigit, value)))


def _is_assigned(match: Any) -> bool:
    name, operator, double, single, bare = map(_text, match.groups())
    after = _text(match.string[match.end() : match.end() + 1])
    return is_assigned_secret(
        name, operator, double or single or bare, quoted=not bare, after=after
    )


def _token(kind: str, prefix: str, rest: str, accepts: Callable[[Any], bool] | None = None) -> Rule:
    return Rule(kind, rf"\b(?:{prefix}){rest}", rf"(?:{prefix})[\w.+/=-]{{6}}", accepts)


_QUOTE = r"""(?:\\*["'])"""
_GAP = r"(?:[ \t]|\\+t)*"
_NAME = (
    r"(?i:pass(?:word|wd|phrase)|[_.-]pass|pwd|secret|token|credentials?|_auth"
    r"|(?:api|access|secret|private|signing|encryption|master|license|account|auth|app|subscription)"
    r"[_-]?key(?:_base)?)"
)
_ASSIGNS = rf"(?:: ?(?:str|string|&str))?{_GAP}(?::=|=>|=|:)"
_BARE = r"""[^\s"'`\\,;&)}\]]+"""
_VALUE = rf"""(?:"((?:[^"\\\n]|\\.)+)"|'((?:[^'\\\n]|\\.)+)'|({_BARE}))"""
_FLAG = r"--(?:[a-z]+-)*(?:password|passphrase|token|secret|api-key)"

KEY_HEADER = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_FOOTER = KEY_HEADER.replace("BEGIN", "END")
# What comes between a key's lines: line numbers, diff signs, quotes, a search's file names.
_BETWEEN = r"(?:[^A-Za-z]|\\[nr]|\n[\w./-]+[:-]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*"
_KEY_LINES = rf"(?:{_BETWEEN}[A-Za-z0-9+/=]{{20,}})+"
_KEY_END = rf"(?:{_BETWEEN}[A-Za-z][A-Za-z0-9+/=]*){{1,3}}{_BETWEEN}{_KEY_FOOTER}"

# Where two rules match the same text, the earlier one names it.
BUILTIN = (
    Rule(
        "private-key",
        rf"{KEY_HEADER}(?:{_KEY_LINES}(?:{_BETWEEN}{_KEY_FOOTER}|{_KEY_END})?|{_KEY_END})",
        KEY_HEADER,
    ),
    _token("private-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    _token("anthropic-key", "sk-ant-", r"[\w-]{16,}"),
    _token("openai-key", "sk-(?:proj|svcacct|admin)-", r"[\w-]{16,}"),
    _token("api-key", "sk-", r"[\w-]{20,}", _is_generated),
    _token("github-token", "gh[pousr]_", "[A-Za-z0-9]{20,}"),
    _token("github-token", "github_pat_", r"\w{22,}"),
    _token("gitlab-token", "gl(?:pat|dt|rt|ptt|cbt|oas)-", r"[\w-]{20,}(?:\.\w\w\.\w+)?"),
    _token("aws-key", "AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b"),
    _token("google-key", "AIza", r"[\w-]{30,}"),
    _token("google-token", r"ya29\.|GOCSPX-", r"[\w.-]{20,}[\w-]"),
    _token("slack-token", "xox[abeprs]-|xapp-", r"\d[A-Za-z0-9-]{9,}"),
    _token("stripe-key", "[sr]k_(?:live|test)_|whsec_", "[A-Za-z0-9]{16,}"),
    _token("sendgrid-key", r"SG\.", r"[\w-]{16,}\.[\w-]{16,}"),
    _token("npm-token", "npm_", "[A-Za-z0-9]{30,}"),
    _token("pypi-token", "pypi-Ag", r"[\w-]{30,}"),
    _token("huggingface-token", "hf_", "[A-Za-z0-9]{30,}"),
    _token("backscroll-key", "bsk_", r"[\w-]{24,}", _is_generated),
    _token(
        "api-key",
        r"gsk_|xai-|pplx-|r8_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|lin_api_|ntn_|sbp_|sb_secret_|dapi"
        r"|dckr_pat_|hv[sb]\.|glsa_|sntry[su]_|PMAK-|ATATT|nvapi-|tskey-|lsv2_|figd_|dp\.pt\.|sq0",
        r"[\w=-]{28,}",
        _is_generated,
    ),
    Rule("jwt", r"\beyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]*[\w-]", r"eyJ[\w-]+\."),
    Rule(
        "webhook",
        r"(?:hooks\.slack\.com/(?:services|workflows)|discord(?:app)?\.com/api/webhooks)"
        r"/([\w/-]{20,})",
        r"hooks\.slack\.com|\.com/api/webhooks",
    ),
    Rule(
        "url-password",
        r"""://[^\s/:@"'\\]*:([^\s/"'\\]+)@[\w\[$<{]""",
        r"""://[^\s/:@"'\\]*:[^\s/"'\\]+@""",
        _is_filled_in,
    ),
    Rule(
        "authorization",
        r"""(?i:authorization)["'\]]*[ \t]*[:=,][ \t]*["'`]?(?:[A-Za-z-]+ +)?([\w.~+/=:|-]{6,})""",
        rf"(?i:authorization){_QUOTE}?\]?{_GAP}[:=,]",
        _is_credential,
    ),
    Rule(
        "authorization",
        r"\b[Bb]earer +([\w.~+/=|-]{16,})",
        r"earer +[\w.~+/=|-]{16}",
        _is_credential,
    ),
    Rule(
        "cookie",
        r"""\b(?:Cookie|(?i:set-cookie))"?: *"?"""
        r"""([\w.-]+=[\w.%+/=:-]{12,}(?:; ?[\w.-]+=[^\s;"'\\]*)*)""",
        rf"(?i:cookie){_QUOTE}?: *{_QUOTE}?[\w.-]+=",
    ),
    Rule(
        "password",
        rf"""([\w.-]*{_NAME})["']?\]?({_ASSIGNS}[ \t]*){_VALUE}""",
        rf"{_NAME}{_QUOTE}?\]?{_ASSIGNS}{_GAP}"
        rf"""(?:{_QUOTE}[^"]|[^\s"'`\\,;&)}}\](]{{4}})""",
        _is_assigned,
    ),
    # In a line of settings the value runs to the end, whatever punctuation it holds.
    Rule(
        "password",
        r"""(?m)(?:^|")(?:[-+\d \t→]|export|ENV)*([A-Z_]*(?:PASSWORD|PASSWD|SECRET|_KEY))"""
        r"""(=)(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`\\]+))\r?$""",
        r"(?:PASSWORD|PASSWD|SECRET|_KEY)=",
        _is_assigned,
    ),
    Rule("password", rf"({_FLAG})( +){_VALUE}", rf"{_FLAG} ", _is_assigned),
    Rule(
        "password",
        r"""\bcurl [^\n|;]*?(?:-u|--user) *["']?[\w.@-]+:([^\s"'\\]{4,})""",
        r"(?:-u|--user) *" + _QUOTE + r"?[\w.@-]+:",
        _is_filled_in,
    ),
    Rule(
        "password",
        r"""(?:\b(?:mysql\w*|mariadb) (?:[^\n|;]*? )?-p|\bsshpass -p *)["']?([^\s"'\\]{4,})""",
        r"(?:mysql\w*|mariadb|sshpass) +[-\w]",
        _is_filled_in,
    ),
    Rule(
        "password",
        r"(?:PASSWORD|(?i:identified by|with password)) '([^'\n]{4,})'",
        r"(?i:password|identified by) '",
        _is_filled_in,
    ),
    Rule(
        "password", r"<(?i:password)>([^<\s]{4,})</", r"(?i:password)(?:>|\\+u003e)", _is_filled_in
    ),
)
