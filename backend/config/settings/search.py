"""Search by meaning."""

from backend.config import environment as env
from backend.search.embedding.providers import DEFAULT_MODEL

EMBEDDINGS = env.switch("BACKSCROLL_EMBEDDINGS", True, "False: search is by keyword only.")
EMBEDDING_MODEL = env.text(
    "BACKSCROLL_EMBEDDING_MODEL",
    DEFAULT_MODEL,
    "An ONNX model on the Hugging Face hub, the path of a folder that holds one, or the "
    "endpoint's name for its model. A change embeds everything again in the background.",
)
EMBEDDING_URL = env.url(
    "BACKSCROLL_EMBEDDING_URL",
    "",
    "An OpenAI-compatible API, up to `/v1`, to use instead of a local model.",
    schemes=("https", "http"),
)
EMBEDDING_API_KEY = env.text("BACKSCROLL_EMBEDDING_API_KEY", "", "The key of that API.")
