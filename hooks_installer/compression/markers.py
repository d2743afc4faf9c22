"""The id that a shortened result carries, from which `lcm_expand` restores it."""

from _blake2 import blake2b  # hashlib would load OpenSSL.

PREFIX = "cut_"
# Digits cost a third of a token each; hexadecimal costs twice that.
DIGITS = 15
_FOOTER_START = "[Shortened by Backscroll. Full text: lcm_expand "


def marker_of(text: str) -> str:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return f"{PREFIX}{int.from_bytes(digest) % 10**DIGITS:0{DIGITS}}"


def is_marker(text: str) -> bool:
    digits = text[len(PREFIX) :]
    well_formed = len(digits) == DIGITS and digits.isascii() and digits.isdigit()
    return well_formed and text.startswith(PREFIX)


def footer(marker: str) -> str:
    return f"{_FOOTER_START}{marker}]"


def find_marker(shown: str) -> str | None:
    _, found, rest = shown.rpartition(_FOOTER_START)
    marker = rest[: len(PREFIX) + DIGITS]
    return marker if found and is_marker(marker) else None
