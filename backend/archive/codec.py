"""The one format of stored content: a version, flags, then the bytes, perhaps zstd, perhaps AES.

When encrypted, a key id and a nonce follow the flags, and the header is authenticated.
"""

import os
import threading
from functools import lru_cache
from uuid import UUID

import zstandard
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap
from django.conf import settings

from backend.archive.models.keys import DataKey

VERSION = 1
COMPRESSED, ENCRYPTED = 1, 2
# Below this, zstd's frame costs more than it saves.
COMPRESS_FROM_BYTES = 160
HEADER_BYTES, _NONCE_END = 18, 30


class _Zstd(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstd = _Zstd()


@lru_cache(maxsize=1024)
def _cipher(key_id: UUID) -> AESGCM:
    wrapped = DataKey.objects.get(id=key_id).wrapped
    return AESGCM(aes_key_unwrap(settings.MASTER_KEY, bytes(wrapped)))


def seal(data: bytes, key_id: UUID | None) -> bytes:
    flags = 0
    if len(data) >= COMPRESS_FROM_BYTES:
        data, flags = _zstd.compress(data), COMPRESSED
    if key_id is None:
        return bytes((VERSION, flags)) + data
    header, nonce = bytes((VERSION, flags | ENCRYPTED)) + key_id.bytes, os.urandom(12)
    return header + nonce + _cipher(key_id).encrypt(nonce, data, header)


def key_of(sealed: bytes | memoryview) -> UUID | None:
    return UUID(bytes=bytes(sealed[2:HEADER_BYTES])) if sealed[1] & ENCRYPTED else None


def unseal(sealed: bytes | memoryview) -> bytes:
    """An empty value opens as empty, so that sealed columns need no other default."""
    if not sealed:
        return b""
    view = memoryview(sealed)
    if view[0] != VERSION:
        raise ValueError(f"Stored format {view[0]} is newer than this server. Update the server.")
    data: bytes | memoryview = view[2:]
    if key_id := key_of(view):
        nonce, header = view[HEADER_BYTES:_NONCE_END], view[:HEADER_BYTES]
        data = _cipher(key_id).decrypt(nonce, view[_NONCE_END:], header)
    return _zstd.decompress(data) if view[1] & COMPRESSED else bytes(data)


def seal_text(text: str, key_id: UUID | None) -> bytes:
    return seal(text.encode(errors="surrogatepass"), key_id) if text else b""


def unseal_text(sealed: bytes | memoryview) -> str:
    return unseal(sealed).decode(errors="surrogatepass")
