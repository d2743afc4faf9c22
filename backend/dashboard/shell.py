"""What every page stands on: who is looking, and in which organization."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from backend.accounts.models import Member
from backend.common.errors import Forbidden, NotFound, Problem

Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")
View = Callable[..., HttpResponseBase]
MemberPage = Callable[Concatenate[HttpRequest, Member, Arguments], HttpResponseBase]

_CHOSEN = "organization"


def memberships(request: HttpRequest) -> list[Member]:
    """The signed-in user's, with the chosen one first. Read once a request."""
    if "memberships" not in vars(request):
        found = []
        if request.user.is_authenticated:
            current = Member.objects.filter(user=request.user, removed_at=None)
            found = list(current.select_related("organization", "user").order_by("joined_at"))
            chosen = request.session.get(_CHOSEN)
            found.sort(key=lambda member: str(member.organization_id) != chosen)
        vars(request)["memberships"] = found
    return list(vars(request)["memberships"])


def choose_organization(request: HttpRequest, member: Member) -> None:
    request.session[_CHOSEN] = str(member.organization_id)
    vars(request).pop("memberships", None)


def in_any_organization(
    request: HttpRequest, access: Callable[[Member], Found]
) -> tuple[Member, Found]:
    """Follows a link into another of the user's organizations, and switches to that."""
    current, *others = memberships(request)
    try:
        return current, access(current)
    except NotFound:
        for member in others:
            with suppress(NotFound):
                found = access(member)
                choose_organization(request, member)
                return member, found
        raise


def is_fragment(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def page(view: MemberPage[Arguments]) -> View:
    """Calls `view(request, viewer, …)` for a current member. It may raise any `Problem`."""

    @never_cache
    @wraps(view)
    def signed_in(request: HttpRequest, /, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            if is_fragment(request):
                return HttpResponseClientRedirect(redirect_to_login("/").url)
            return redirect_to_login(request.get_full_path())
        if not (found := memberships(request)):
            raise Forbidden(
                "You are not a member of any organization. Ask an admin for an invitation.",
                code="no_organization",
            )
        sent = [*request.GET.lists(), *request.POST.lists(), ("", kwargs.values())]
        if any("\x00" in str(value) for _, values in sent for value in values):
            raise Problem("The request holds a NUL character. Remove it and try again.")
        return view(request, found[0], *args, **kwargs)

    return signed_in


def admin_page(view: MemberPage[Arguments]) -> View:
    @wraps(view)
    def checked(
        request: HttpRequest, viewer: Member, /, *args: Any, **kwargs: Any
    ) -> HttpResponseBase:
        if not viewer.is_admin:
            raise Forbidden("This page is for admins. Ask one of yours.", code="not_admin")
        return view(request, viewer, *args, **kwargs)

    return page(checked)


@contextmanager
def problems_on(form: BaseForm) -> Iterator[None]:
    """Shows a refused change on its form, which keeps what was typed."""
    try:
        yield
    except Problem as problem:
        if problem.status >= 500:
            raise
        form.add_error(None, problem.detail)
