"""The HTTP server, and the script that it plays."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import uuid4

from tests.support.scripted_model.formats import FORMATS_BY_PATH_ENDING, Answer
from tests.support.scripted_model.request import Request

JSON = "application/json"


@dataclass(frozen=True)
class Failure:
    """An HTTP error in place of an answer."""

    status: int
    message: str = "Scripted failure"


class ScriptedModel:
    """Gives out `replies` in order, then `default` for ever.

    `aside` sees each request first. Where it returns a reply, no scripted one is spent, and the
    request is logged in `side_requests` instead of `requests`. An exception in a reply function
    is raised again when the `with` block ends.
    """

    def __init__(self, replies=(), *, default="Done.", aside=None, input_tokens=1000):
        self.replies = deque(replies)
        self.default = default
        self.input_tokens = input_tokens
        self.requests = []
        self.side_requests = []
        self._aside = aside
        self._errors = []
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def respond(self, request):
        """Returns the status, content type and body."""
        if request.path.endswith(("/count_tokens", ":countTokens")):
            return 200, JSON, json.dumps({"input_tokens": 100, "totalTokens": 100})
        for ending, (document_of, stream_of) in FORMATS_BY_PATH_ENDING.items():
            if request.path.endswith(ending):
                return self._render(request, document_of, stream_of)
        return _refusal(Failure(404, f"No such endpoint: {request.path}"))

    def _render(self, request, document_of, stream_of):
        reply = self._reply_to(request)
        if isinstance(reply, Failure):
            return _refusal(reply)
        parts = reply if isinstance(reply, list) else [reply]
        # Ids must not repeat when a later model continues the same session.
        answer = Answer(uuid4().hex[:20], request.body.get("model", ""), parts, self.input_tokens)
        document = document_of(answer)
        if request.body.get("stream") or ":stream" in request.path:
            return 200, "text/event-stream", "".join(stream_of(document))
        return 200, JSON, json.dumps(document)

    def _reply_to(self, request):
        with self._lock:
            if self._aside and (reply := self._aside(request)):
                self.side_requests.append(request)
            else:
                self.requests.append(request)
                reply = self.replies.popleft() if self.replies else self.default
        try:
            return reply(request) if callable(reply) else reply
        except Exception as error:
            self._errors.append(error)
            return Failure(400, repr(error))


def _refusal(failure):
    error = {"type": "api_error", "code": failure.status, "message": failure.message}
    return failure.status, JSON, json.dumps({"type": "error", "error": error})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(urlsplit(self.path).path, headers, body)
        status, content_type, text = self.server.model.respond(request)
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("Request-Id", f"req_{uuid4().hex}")
        # Keeps the SDKs' retries quick.
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(payload)

    def do_GET(self):
        self.send_error(404)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
