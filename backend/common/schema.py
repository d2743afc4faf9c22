"""The OpenAPI schema, and how routes and inputs are named in it."""

import re
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.renderers import OpenApiJsonRenderer


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """The default leaves out parameters, so that a list and its items would share a name."""
        words = re.findall("[a-z0-9]+", self.path.removeprefix("/api/v1").replace("{", "by/"))
        return "_".join([self.method.lower(), *words])

    def get_serializer_name(self, serializer: Any, direction: Any) -> str:
        """With its app, as two apps may use one name."""
        return f"{type(serializer).__module__.split('.')[1].title()}{type(serializer).__name__}"


@cache
def _schema() -> bytes:
    """Made once: it takes half a second, and anyone may ask."""
    schema = SchemaGenerator().get_schema(public=True)
    rendered: bytes = OpenApiJsonRenderer().render(schema)
    return rendered


@require_safe
def serve_schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_schema(), content_type="application/json")
