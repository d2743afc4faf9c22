"""What all REST routes share: JSON in and out, strict input, and problem+json errors."""

import logging
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import IO, Any, TypedDict, TypeVar

from django.core import exceptions as django_exceptions
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, negotiation, parsers, renderers, serializers

from backend.common import json_width, jsonio
from backend.common.errors import LengthRequired, NotFound, Problem, TooLarge, as_problem
from backend.common.text import one_line

logger = logging.getLogger(__name__)
Handler = TypeVar("Handler", bound=Callable[..., Any])

# Only uploads are larger, and they have limits of their own.
JSON_BODY_MAX_BYTES = 2 * 2**20


class ProblemBody(TypedDict):
    status: int
    code: str
    title: str
    detail: str


class Input(serializers.Serializer[Any]):
    """A query or a body. An unknown field is an error: a misspelt filter must not widen."""

    @classmethod
    def check(cls, data: Any) -> dict[str, Any]:
        serializer = cls(data=data)
        if isinstance(data, Mapping) and (unknown := set(data) - set(serializer.fields)):
            raise Problem(
                f"Unknown field {one_line(min(unknown), 60)!r}. "
                f"Known: {', '.join(serializer.fields) or 'none'}."
            )
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


def documented(
    *,
    returns: Any = None,
    query: type[Input] | None = None,
    body: Any = None,
    status: int = 200,
    media_type: str = "application/json",
    **more: Any,
) -> Callable[[Handler], Handler]:
    """Describes a handler for the schema. `returns` is a TypedDict, or None for no content."""
    return extend_schema(
        parameters=[query] if query else None,
        request=body,
        responses={
            (status, media_type): resolve_type_hint(returns) if returns else None,
            ("default", "application/problem+json"): resolve_type_hint(ProblemBody),
        },
        **more,
    )


def declared_length(request: HttpRequest, max_bytes: int, code: str = "too_large") -> int:
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length.isdecimal():
        raise LengthRequired("Send the body with a Content-Length header.")
    if int(length) > max_bytes:
        raise TooLarge(f"The body is {int(length):,} bytes; the limit is {max_bytes:,}.", code=code)
    return int(length)


def json_body(body: bytes) -> Any:
    if json_width.is_too_wide(body):
        raise TooLarge(f"The body holds too much JSON; the limits are {json_width.LIMITS}.")
    try:
        return jsonio.loads(body)
    except ValueError as error:
        raise Problem(f"The body is not valid JSON: {error}", code="bad_json") from None


class JsonParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        length = declared_length((parser_context or {})["request"], JSON_BODY_MAX_BYTES)
        return json_body(stream.read(length))


class JsonRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: Any = None, context: Any = None) -> bytes:
        return b"" if data is None else jsonio.dumps(data)


class AlwaysJson(negotiation.DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def problem_response(problem: Problem) -> HttpResponse:
    body = ProblemBody(
        status=problem.status,
        code=problem.code,
        title=HTTPStatus(problem.status).phrase,
        detail=problem.detail,
    )
    response = HttpResponse(
        jsonio.dumps(body), status=problem.status, content_type="application/problem+json"
    )
    if problem.retry_after is not None:
        response["Retry-After"] = problem.retry_after
    if problem.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def handle_exception(error: Exception, context: object) -> HttpResponseBase:
    problem = as_problem(error) or _from_framework(error)
    if problem is None:
        logger.error("A request failed", exc_info=error)
        problem = Problem("The server failed. Its log has the cause.", code="server_error")
        problem.status = 500
    elif problem is not error and problem.status >= 500:
        logger.warning("A store is down: %s", type(error).__name__)
    return problem_response(problem)


def _from_framework(error: Exception) -> Problem | None:
    if isinstance(error, django_exceptions.SuspiciousOperation):
        return TooLarge("The request has too many fields or bytes.")
    if not isinstance(error, exceptions.APIException):
        return None
    wait = getattr(error, "wait", None)
    code = "rate_limited" if isinstance(error, exceptions.Throttled) else error.default_code
    problem = Problem(" ".join(_sentences(error.detail)), code=code, retry_after=wait)
    problem.status = error.status_code
    return problem


def _sentences(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _sentences(inner, "" if name == "non_field_errors" else f"{field}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, field)
    else:
        yield one_line(f"{field}{detail}", 300)


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return problem_response(NotFound("There is no such route. See /api/v1/schema."))
