from backend.archive.encryption import RESEAL
from backend.archive.erasure import ERASE
from backend.archive.parse import PARSE

__all__ = ["ERASE", "PARSE", "RESEAL"]
