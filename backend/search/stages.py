from backend.search.embedding.stage import EMBED
from backend.search.indexing import INDEX

__all__ = ["EMBED", "INDEX"]
