from backend.archive.parse import PARSE

__all__ = ["PARSE"]
