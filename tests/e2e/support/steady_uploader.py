"""Uploads without a pause, so that whatever a test does, it does during an upload."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx

from backend.transcripts.writers import ClaudeTranscript
from tests.support.uploads import send
from tests.support.waiting import eventually

PAUSE_SECONDS = 0.1


class SteadyUploader(contextlib.AbstractContextManager):
    """Never sends again what was acknowledged, so a write that the server lost stays lost."""

    def __init__(self, api):
        self.transcript = ClaudeTranscript()
        self.acknowledged = []
        self._api = api
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(1)
        self._running = self._pool.submit(self._run)

    def __exit__(self, kind, *_):
        try:
            if kind is None:
                self.wait_for(1)
        finally:
            self._done.set()
            self._pool.shutdown()
        self._running.result()

    def wait_for(self, turns):
        wanted = len(self.acknowledged) + turns
        eventually(lambda: self._running.done() or len(self.acknowledged) >= wanted, "uploads")
        if self._running.done():
            self._running.result()

    def _run(self):
        start, request = 0, None
        while not self._done.wait(PAUSE_SECONDS):
            if request is None:
                request = f"Steady turn {len(self.acknowledged)}"
                self.transcript.user(request)
            with contextlib.suppress(httpx.TransportError):
                response = send(self._api, self.transcript, start)
                assert response.status_code in (200, 503), response.text
                if response.is_success:
                    start = len(self.transcript.to_bytes())
                    assert response.json()["streams"][0]["cursor"] == start
                    self.acknowledged.append(request)
                    request = None
