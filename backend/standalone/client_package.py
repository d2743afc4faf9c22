"""The client that matches this server, as a wheel made from the installed files."""

import base64
import hashlib
import importlib.metadata
import io
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

PACKAGES = ("hooks_installer", "mcp_client")
VERSION = importlib.metadata.version("backscroll")
WHEEL_NAME = f"backscroll-{VERSION}-py3-none-any.whl"
INFO = f"backscroll-{VERSION}.dist-info"


@cache
def wheel() -> bytes:
    files = dict(_sources()) | {f"{INFO}/{name}": text.encode() for name, text in _metadata()}
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{INFO}/RECORD"] = "".join([*record, f"{INFO}/RECORD,,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            # ZipInfo carries no date, so every web process serves the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _sources() -> Iterator[tuple[str, bytes]]:
    root = Path(__file__).parents[2]
    for package in PACKAGES:
        for file in sorted((root / package).rglob("*")):
            name = file.relative_to(root)
            if file.is_file() and not any(part.startswith((".", "__pyc")) for part in name.parts):
                yield name.as_posix(), file.read_bytes()


def _metadata() -> Iterator[tuple[str, str]]:
    installed = importlib.metadata.distribution("backscroll")
    headers = ["Metadata-Version: 2.1", "Name: backscroll", f"Version: {VERSION}"]
    headers.append(f"Requires-Python: {installed.metadata['Requires-Python']}")
    headers += [
        f"Requires-Dist: {need}" for need in installed.requires or () if "extra" not in need
    ]
    scripts = [
        f"{script.name} = {script.value}"
        for script in installed.entry_points
        if script.module.startswith(PACKAGES)
    ]
    yield "METADATA", "\n".join([*headers, ""])
    yield "entry_points.txt", "\n".join(["[console_scripts]", *scripts, ""])
    yield "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


@require_safe
def download(request: HttpRequest) -> HttpResponse:
    return HttpResponse(wheel(), content_type="application/zip")


@require_safe
def connect_script(request: HttpRequest) -> HttpResponse:
    values = {"server": settings.PUBLIC_URL, "wheel": f"{settings.PUBLIC_URL}/client/{WHEEL_NAME}"}
    literals = {name: repr(value) for name, value in values.items()}
    return render(request, "standalone/connect.txt", literals, content_type="text/plain")


urlpatterns = [path("connect.py", connect_script), path(WHEEL_NAME, download)]
