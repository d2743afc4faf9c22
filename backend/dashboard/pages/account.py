"""A person's own account, and founding an organization."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from backend.accounts.models import Member, User
from backend.accounts.organizations import found_organization
from backend.accounts.people import NAME_MAX_CHARS, rename_user
from backend.dashboard.navigation import Tab
from backend.dashboard.shell import choose_organization, page, problems_on


class NameForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=NAME_MAX_CHARS, required=False)


@page
def account(request: HttpRequest, viewer: Member) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"name": viewer.user.name})
    if form.is_valid():
        with problems_on(form):
            rename_user(viewer.user, form.cleaned_data["name"])
            messages.success(request, "Your name is saved.")
            return redirect("account")
    context = {"form": form, "open_signup": settings.OPEN_SIGNUP}
    return render(request, "dashboard/settings/account.html", context)


class OrganizationForm(forms.Form):
    name = forms.CharField(label="Organization's name", max_length=NAME_MAX_CHARS)


@login_required
def new_organization(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = OrganizationForm(request.POST or None)
    if form.is_valid():
        with problems_on(form):
            member = found_organization(form.cleaned_data["name"], request.user)
            choose_organization(request, member)
            return redirect("/")
    return render(request, "dashboard/people/new_organization.html", {"form": form})


settings_tabs = [Tab("Account", "account", 10)]
urlpatterns = [
    path("settings/account", account, name="account"),
    path("organizations/new", new_organization, name="new_organization"),
]
