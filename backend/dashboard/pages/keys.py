"""API keys, and approving a laptop's login."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from backend.accounts import keys, rates
from backend.accounts.laptop_login import answer_login, waiting_login
from backend.accounts.models import KeyScope, Member
from backend.accounts.people import NAME_MAX_CHARS
from backend.accounts.services import services_managed_by
from backend.common.paging import page_of
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import memberships, page, problems_on

CODE_TRIES_A_MINUTE = 60


class KeyForm(forms.Form):
    name = forms.CharField(max_length=NAME_MAX_CHARS, help_text="Such as the laptop that uses it.")
    service = forms.ModelChoiceField(
        Member.objects.none(), label="For", empty_label="Me", required=False
    )
    scope = forms.ChoiceField(
        choices={"": "Capture and read", "capture": "Capture only", "read": "Read only"},
        required=False,
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices={"": "Never", **{str(days): f"In {days} days" for days in (7, 30, 90, 365)}},
        coerce=int,
        empty_value=None,
        required=False,
    )

    def __init__(self, request: HttpRequest, viewer: Member) -> None:
        super().__init__(request.POST or None, initial={"service": request.GET.get("service")})
        if services := services_managed_by(viewer):
            self.fields["service"].queryset = services  # type: ignore[attr-defined]
        else:
            del self.fields["service"]


@page
def list_keys(request: HttpRequest, viewer: Member) -> HttpResponse:
    form, secret = KeyForm(request, viewer), None
    if form.is_valid():
        given = form.cleaned_data
        with problems_on(form):
            _, secret = keys.create_key(
                given.get("service") or viewer,
                given["name"],
                actor=viewer,
                scopes=[given["scope"]] if given["scope"] else KeyScope.values,
                expires_at=keys.days_from_now(given["days"]),
            )
    cursor = request.GET.get("cursor", "")
    found = page_of(keys.keys_managed_by(viewer), "-created_at", "id", cursor=cursor)
    context = {"form": form, "secret": secret, "keys": found}
    return render(request, "dashboard/settings/keys.html", context)


@require_POST
@page
def revoke_key(request: HttpRequest, viewer: Member, key_id: UUID) -> HttpResponse:
    keys.revoke_key(key_id, actor=viewer)
    messages.success(request, "The key is revoked.")
    return redirect("keys")


@page
def approve_laptop(request: HttpRequest, viewer: Member) -> HttpResponse:
    rates.admit_address(request, "login codes", CODE_TRIES_A_MINUTE)
    code = request.GET.get("code")
    login = waiting_login(code) if code else None
    if login and request.method == "POST":
        by_id = {str(member.id): member for member in memberships(request)}
        approve = request.POST.get("answer") == "approve"
        answer_login(login, approve=approve, actor=by_id.get(request.POST.get("as", ""), viewer))
        said = "is connected. You can go back to its terminal" if approve else "was refused"
        messages.success(request, f"{login.device_name} {said}.")
        return redirect("/")
    return render(request, "dashboard/people/approve_laptop.html", {"login": login})


settings_tabs = [Tab("API keys", "keys", 20)]
urlpatterns = [
    path("settings/keys", list_keys, name="keys"),
    path("settings/keys/<uuid:key_id>/revoke", revoke_key, name="revoke_key"),
    path("approve-laptop", approve_laptop),
]
