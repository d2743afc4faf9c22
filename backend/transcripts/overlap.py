"""An editor tells one conversation in two places, with no ids in common. This matches them."""

import zlib

from backend.transcripts.state import State, Stream, remember

MAX_REMEMBERED = 1000


def occurrence(stream: Stream, content: str, native_id: str = "") -> str:
    """Names the nth time that this stream holds this content, as any other source would."""
    squeezed = "".join(content.split()).encode("utf-8", "surrogatepass")
    digest = f"{zlib.crc32(squeezed):08x}"
    counts = stream.notes.setdefault("occurrences", {})
    number, last_id = counts.get(digest, (0, ""))
    if not native_id or native_id != last_id:  # A record that grows is written several times.
        number += 1
    remember(counts, digest, (number, native_id), MAX_REMEMBERED)
    return f"{digest}-{number}"


def is_first_teller(state: State, source: str, name: str) -> bool:
    tellers = state.notes.setdefault("tellers", {})
    teller: str = tellers.get(name, source)
    remember(tellers, name, teller, MAX_REMEMBERED)
    return teller == source
