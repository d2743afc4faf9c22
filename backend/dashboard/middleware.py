"""The viewer's time zone, and expected failures as pages."""

from functools import lru_cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone

from backend.common.errors import as_problem
from backend.dashboard.failures import problem_page
from backend.dashboard.shell import View


@lru_cache(maxsize=256)
def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


class DashboardMiddleware:
    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        # The browser leaves its zone in this cookie.
        with timezone.override(_zone(unquote(request.COOKIES.get("zone", "UTC")[:80]))):
            return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = as_problem(error)
        return problem_page(request, problem) if problem else None
