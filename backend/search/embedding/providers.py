"""The configured embedding model: ONNX on this machine, or an OpenAI-compatible endpoint."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from backend.common.text import storable

logger = logging.getLogger(__name__)
Vector = list[float]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TEXT_MAX_CHARS = 2000
MAX_TOKENS = 256
QUERY_TIMEOUT_SECONDS = 2
BATCH_TIMEOUT_SECONDS = 30
ENDPOINT_REST_SECONDS = 30
DOWNLOAD_RETRY_SECONDS = 600
DOWNLOAD_WAIT_SECONDS = 30
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class NoModel(Exception):
    """It cannot embed just now. The message is for operators, and holds no content."""


class Embedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._resting_until = 0.0

    def embed(self, texts: Sequence[str], *, hurry: bool = False) -> list[Vector]:
        """Vectors of length 1. With `hurry`, someone is waiting, so it fails rather than wait."""
        vectors = self._embed([storable(text[:TEXT_MAX_CHARS]) for text in texts], hurry)
        lengths = [math.hypot(*vector) or 1 for vector in vectors]
        return [[x / size for x in vector] for vector, size in zip(vectors, lengths, strict=True)]

    def _embed(self, texts: list[str], hurry: bool) -> list[Vector]:
        raise NotImplementedError


class LocalModel(Embedder):
    """Loaded at first use, as an ONNX session does not survive a fork."""

    def __init__(self, name: str, cache_dir: Path) -> None:
        super().__init__(name)
        self._is_from_hub = not name.startswith(("/", "~", "."))
        cached = cache_dir / "models" / name.replace("/", "--")
        self.folder = cached if self._is_from_hub else Path(name).expanduser()
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def weights(self) -> Path | None:
        present = (self.folder / name for name in _WEIGHTS if (self.folder / name).is_file())
        return next(present, None) if (self.folder / _TOKENIZER).is_file() else None

    def download(self) -> None:
        if self.weights():
            return
        if not self._is_from_hub:
            raise NoModel(f"{self.folder} lacks {_TOKENIZER} or model.onnx.")
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import RemoteEntryNotFoundError

        try:
            hf_hub_download(self.name, _TOKENIZER, local_dir=self.folder)
            try:
                hf_hub_download(self.name, _WEIGHTS[0], local_dir=self.folder)
            except RemoteEntryNotFoundError:
                hf_hub_download(self.name, _WEIGHTS[2], local_dir=self.folder)
        except Exception as error:
            raise NoModel(f"{self.name} could not be fetched ({type(error).__name__}).") from None

    def _download_in_background(self) -> None:
        try:
            self.download()
        except NoModel as error:
            logger.warning("Search is by keyword only: %s", str(error))

    def _load(self, hurry: bool) -> tuple[Any, Any]:
        if not self.weights() and time.monotonic() >= self._resting_until:
            self._resting_until = time.monotonic() + DOWNLOAD_RETRY_SECONDS
            download = threading.Thread(target=self._download_in_background, daemon=True)
            download.start()
            download.join(0 if hurry else DOWNLOAD_WAIT_SECONDS)
        if not (weights := self.weights()):
            raise NoModel("The embedding model is not on this server yet.")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(self.folder / _TOKENIZER)
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
            return tokenizer.compile(), onnxruntime.InferenceSession(str(weights), options)
        except Exception as error:
            raise NoModel(f"The embedding model is damaged ({type(error).__name__}).") from None

    def _embed(self, texts: list[str], hurry: bool) -> list[Vector]:
        import numpy as np

        with self._lock:
            tokenizer, model = self._loaded = self._loaded or self._load(hurry)
        names = [argument.name for argument in model.get_inputs()]
        vectors = []
        # One at a time: padding wastes CPU, and a quantized model's result depends on its batch.
        for text in texts:
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
            inputs = {name: given.get(name, np.zeros_like(ids)) for name in names}
            vectors.append(model.run(None, inputs)[0][0].mean(axis=0).tolist())
        return vectors


class Endpoint(Embedder):
    def __init__(self, name: str, url: str, key: str) -> None:
        import httpx

        super().__init__(name)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx.Client(base_url=url, headers=headers)

    def _embed(self, texts: list[str], hurry: bool) -> list[Vector]:
        import httpx

        if hurry and time.monotonic() < self._resting_until:
            raise NoModel("The embedding endpoint is not answering.")
        try:
            response = self._client.post(
                "embeddings",
                json={"model": self.name, "input": texts},
                timeout=QUERY_TIMEOUT_SECONDS if hurry else BATCH_TIMEOUT_SECONDS,
            )
            items = sorted(response.raise_for_status().json()["data"], key=lambda i: i["index"])
            vectors = [[float(x) for x in item["embedding"]] for item in items]
            if len(vectors) != len(texts) or not all(v and math.isfinite(sum(v)) for v in vectors):
                raise ValueError
        except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
            self._resting_until = time.monotonic() + ENDPOINT_REST_SECONDS
            is_status = isinstance(error, httpx.HTTPStatusError)
            cause = f"HTTP {response.status_code}" if is_status else type(error).__name__
            raise NoModel(f"The embedding endpoint failed ({cause}).") from None
        return vectors


@cache
def _embedder(name: str, url: str, key: str, cache_dir: Path) -> Embedder:
    return Endpoint(name, url, key) if url else LocalModel(name, cache_dir)


def embedder() -> Embedder:
    if not settings.EMBEDDINGS:
        raise NoModel("Embeddings are turned off.")
    return _embedder(
        model_name(), settings.EMBEDDING_URL, settings.EMBEDDING_API_KEY, settings.CACHE_DIR
    )


def model_name() -> str:
    """Vectors are stored under it. Empty when embeddings are off."""
    return str(settings.EMBEDDING_MODEL) if settings.EMBEDDINGS else ""


def fetch_model() -> None:
    """Downloads the local model, if one is configured and missing. Raises NoModel."""
    if settings.EMBEDDINGS and isinstance(model := embedder(), LocalModel):
        model.download()
