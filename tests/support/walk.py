"""Finds every route, page and tool, and fills in their parameters by name."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from django.test import Client
from django.urls import get_resolver

from hooks_installer.errors import BackscrollError
from mcp_client.toolkit import all_tools

API = "api/v1/"
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Entrance:
    method: str  # An HTTP method, or TOOL.
    route: str
    required: dict = field(default_factory=dict)  # The JSON schema of each.
    optional: tuple = ()

    def __str__(self):
        return f"{self.method} {PARAMETER.sub('*', self.route.removeprefix(API) or self.route)}"

    @property
    def kind(self):
        return "tool" if self.method == "TOOL" else "api" if self.route.startswith(API) else "page"

    def filled(self, values, wanted):
        """The route and its arguments: those required, and the optional ones that are `wanted`."""

        def value(name):
            # Only a real id would reach anything, so none is made up.
            made_up = None if name.endswith("id") else _example(self.required.get(name, {}))
            found = values.get(f"{self} {name}", values.get(name, made_up))
            assert found is not None, f"{self} needs a value for {name!r}: add one to the walk."
            return found

        path = PARAMETER.sub(lambda match: quote(str(value(match[1]))), self.route)
        names = [*self.required, *(n for n in self.optional if n in wanted and n in values)]
        return path, {name: value(name) for name in names}


def _example(shape):
    by_type = {"string": "Changed", "integer": 1, "number": 1, "boolean": True, "object": {}}
    return shape["enum"][0] if "enum" in shape else by_type.get(str(shape.get("type")))


def _routes(patterns, prefix=""):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from _routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.callback


def _inputs(*schemas):
    """Of JSON schemas of objects: the required properties, and the names of the others."""
    required, optional = {}, []
    for schema in schemas:
        for name, shape in schema.get("properties", {}).items():
            if name in schema.get("required", ()):
                required[name] = shape
            else:
                optional.append(name)
    return required, tuple(optional)


def _query_and_body(schema, route, method):
    operation = schema["paths"]["/" + PARAMETER.sub(r"{\1}", route)][method]
    given = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
    query = {
        "properties": {each["name"]: each["schema"] for each in given},
        "required": [each["name"] for each in given if each.get("required")],
    }
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    name = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
    return query, schema["components"]["schemas"].get(name, {})


def entrances(page_fields):
    """A page does not say what it takes, so it is given all of `page_fields`."""
    schema = Client().get("/api/v1/schema").json()
    for route, view in _routes(get_resolver().url_patterns):
        if view.__module__.startswith("allauth."):
            continue
        if rest_view := getattr(view, "cls", None):
            for method in ("get", "post", "put", "patch", "delete"):
                if hasattr(rest_view, method):
                    inputs = _inputs(*_query_and_body(schema, route, method))
                    yield Entrance(method.upper(), route, *inputs)
        else:
            for method in ("GET",) if route.startswith(API) else ("GET", "POST"):
                yield Entrance(method, route, optional=tuple(page_fields))
    for name, tool in all_tools().items():
        yield Entrance("TOOL", name, *_inputs(tool.input_schema()))


def call_route(client, entrance, path, arguments):
    """The status and the text of the answer."""
    options = {"data": arguments}
    if entrance.kind == "api" and entrance.method != "GET":
        options["content_type"] = "application/json"
    response = getattr(client, entrance.method.lower())(f"/{path}", **options)
    body = response.getvalue().decode(errors="replace")
    return response.status_code, f"{response.headers} {body}"


def call_tool(laptop, name, arguments):
    try:
        result = laptop.tool(name, **arguments)
    except BackscrollError as error:
        return getattr(error, "status", 400), str(error)
    artifact = Path(result["artifact_path"]).read_text() if "artifact_path" in result else ""
    return 200, json.dumps(result, default=str) + artifact
