"""Pages for what went wrong, each with a next step."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from backend.common.errors import Forbidden, NotFound, Problem
from backend.dashboard.shell import is_fragment, memberships

_HEADINGS = {
    403: "You cannot do that",
    404: "Nothing here",
    410: "That is gone",
    429: "Too many requests",
    500: "Something broke",
    503: "Back in a moment",
}


def problem_page(request: HttpRequest, problem: Problem) -> HttpResponse:
    if is_fragment(request):  # The page's script shows this as a notice.
        response = HttpResponse(problem.detail, "text/plain; charset=utf-8")
    else:
        # After a failure of ours the database may be away, so nothing is asked of it.
        can_ask = problem.status < 500 and hasattr(request, "user")
        layout = "base" if can_ask and memberships(request) else "bare"
        context = {
            "layout": f"dashboard/{layout}.html",
            "heading": _HEADINGS.get(problem.status, "That did not work"),
            "problem": problem,
        }
        response = HttpResponse(
            render_to_string("dashboard/problem.html", context, request if can_ask else None)
        )
    response.status_code = problem.status
    response["Cache-Control"] = "no-store"
    if problem.retry_after is not None:
        response["Retry-After"] = problem.retry_after
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem_page(request, NotFound("There is no such page. Check the address, or search."))


def server_error(request: HttpRequest) -> HttpResponse:
    problem = Problem("The server failed. Try again; if it repeats, its log has the cause.")
    problem.status = 500
    return problem_page(request, problem)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return problem_page(request, Forbidden("That form has expired. Reload it and try again."))
