"""Points the client's tools and commands at this process's Django, as one person."""

import json

import httpx

from mcp_client.toolkit import Caller, all_tools


class DjangoTransport(httpx.BaseTransport):
    def handle_request(self, request):
        from django.test import Client

        headers = {k: v for k, v in request.headers.items() if not k.startswith("content-")}
        response = Client().generic(
            request.method,
            request.url.raw_path.decode(),
            request.read(),
            request.headers.get("content-type", ""),
            headers=headers,
        )
        return httpx.Response(
            response.status_code, headers=list(response.items()), content=response.getvalue()
        )


class Laptop:
    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys
        transport = DjangoTransport()
        monkeypatch.setattr(
            httpx.HTTPTransport,
            "handle_request",
            lambda _, request: transport.handle_request(request),
        )

    def of(self, person):
        self._monkeypatch.setenv("BACKSCROLL_URL", "http://localhost")
        self._monkeypatch.setenv("BACKSCROLL_API_KEY", person.key)
        return self

    def tool(self, name, /, **arguments):
        return all_tools()[name].call(Caller(), arguments)

    def command(self, *arguments, status=0):
        """Returns what it printed: parsed with --json, and standard error for a failure."""
        from mcp_client.cli import main

        self._capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            printed = self._capsys.readouterr()
            assert (stop.code or 0) == status, printed
        if status:
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out
