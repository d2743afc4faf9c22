"""Small text helpers for whatever is shown or stored outside the originals."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces what Postgres and UTF-8 refuse, one for one, so that offsets stay true."""
    return _UNSTORABLE.sub("\ufffd", text)


def one_line(text: str, max_chars: int) -> str:
    flat = " ".join(text[: max_chars * 8].split())
    return storable(flat if len(flat) <= max_chars else flat[: max_chars - 1].rstrip() + "…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
