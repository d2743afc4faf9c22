"""Keys, transfer and the pipeline."""

import base64

from backend.config import environment as env


def _key(value: str) -> bytes:
    try:
        if len(key := base64.urlsafe_b64decode(value)) == 32:
            return key
    except ValueError:
        pass
    raise ValueError("32 random bytes in base64, as `openssl rand -base64 32` prints")


MASTER_KEY = env.read("BACKSCROLL_MASTER_KEY", None, "Wraps the keys of encrypted sessions.", _key)
FORMER_MASTER_KEY = env.read(
    "BACKSCROLL_FORMER_MASTER_KEY",
    "",
    "When changing the master key: the old one, for one start.",
    lambda value: _key(value) if value else b"",
)
STORAGE_QUOTA_BYTES = env.number(
    "BACKSCROLL_STORAGE_QUOTA_BYTES", 2**40, "Originals that one organization may store.", least=1
)
SESSION_TRANSFER_MAX_BYTES = env.number(
    "SESSION_TRANSFER_MAX_BYTES", 100 * 2**20, "The largest transfer artifact.", least=1
)
LEASE_SECONDS = env.number(
    "BACKSCROLL_LEASE_SECONDS", 60, "How long a dead worker's job waits to be taken over.", least=1
)
