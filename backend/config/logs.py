"""One JSON object a line, with the request's id, and never a word of a transcript."""

import json
import logging
import re
import traceback
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Other errors quote what they choked on, so only their type and place are logged.
HARMLESS_ERRORS = (OSError, ImportError, NameError, AttributeError)
HARMLESS_ERROR_NAMES = ("ImproperlyConfigured", "OperationalError", "EndpointConnectionError")
# What Celery adds to its own lines about a task.
TASK_CONTENT = ("exc", "args", "kwargs", "return_value", "traceback")
URL_QUERY_OR_LOGIN = re.compile(r"(?<=\S)\?\S+|(?<=://)[^/\s]*@")


class JsonFormatter(logging.Formatter):
    def __init__(self, error_text: bool = False) -> None:
        super().__init__()
        self._error_text = error_text

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": URL_QUERY_OR_LOGIN.sub("…", self._message(record)),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["errors"] = [self._describe(error) for error in _chain(record.exc_info[1])]
        return json.dumps({name: value for name, value in line.items() if value is not None})

    def _message(self, record: logging.LogRecord) -> str:
        template = (
            self._summary(record.msg) if isinstance(record.msg, BaseException) else str(record.msg)
        )
        if record.name == "gunicorn.error" and template.startswith(
            ("Invalid req", "Error handling")
        ):
            return "A request was malformed, or broke off"  # Gunicorn would quote it.
        if isinstance(record.args, Mapping):
            return template % {**record.args, **dict.fromkeys(TASK_CONTENT, "…")}
        values = [
            self._summary(v) if isinstance(v, BaseException) else v for v in record.args or ()
        ]
        return template % tuple(values) if values else template

    def _describe(self, error: BaseException) -> dict[str, Any]:
        frames = traceback.walk_tb(error.__traceback__)
        places = [
            f"{frame.f_code.co_filename}:{line} {frame.f_code.co_name}" for frame, line in frames
        ]
        return {"error": self._summary(error), "stack": places[-20:]}

    def _summary(self, error: BaseException) -> str:
        name = type(error).__name__
        harmless = isinstance(error, HARMLESS_ERRORS) or name in HARMLESS_ERROR_NAMES
        if harmless or self._error_text:
            return f"{name}: {URL_QUERY_OR_LOGIN.sub('…', str(error)[:1000])}"
        return name


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(5):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def configuration(error_text: bool = False) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter, "error_text": error_text}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "backend": {"level": "INFO"},
            "gunicorn.error": {"level": "INFO", "handlers": [], "propagate": True},
            "django": {"level": "WARNING", "handlers": []},
            # These name the path, which may hold a token. `observe` logs each request by its route.
            "gunicorn.access": {"level": "CRITICAL", "handlers": [], "propagate": False},
            "django.request": {"level": "CRITICAL"},
            "django.security.csrf": {"level": "CRITICAL"},
        },
    }
