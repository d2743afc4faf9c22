"""Where an invitation's link leads."""

from allauth.account.utils import perform_login
from django import forms
from django.contrib import messages
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache

from backend.accounts import invitations, rates
from backend.accounts.models import User
from backend.dashboard.shell import choose_organization, problems_on

TRIES_A_MINUTE = 120


class NewAccountForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "username"}))
    password = forms.CharField(
        label="Choose a password",
        help_text="At least 10 characters.",
        strip=False,
        max_length=1000,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@never_cache
def accept_invitation(request: HttpRequest, token: str) -> HttpResponseBase:
    rates.admit_address(request, "invitation requests", TRIES_A_MINUTE)
    invitation = invitations.invitation_of(token)
    form = NewAccountForm(request.POST or None, initial={"email": invitation.email})
    form.fields["email"].disabled = bool(invitation.email)
    if isinstance(request.user, User):
        if request.method == "POST":
            choose_organization(request, invitations.accept(invitation, request.user))
            messages.success(request, f"You have joined {invitation.organization}.")
            return redirect("/")
    elif form.is_valid():
        with problems_on(form):
            member = invitations.accept_as_new_user(invitation, **form.cleaned_data)
            response: HttpResponseBase = perform_login(request, member.user, "none")
            return response
    else:
        invitations.remember_invitation(request, invitation)
    context = {"invitation": invitation, "form": form}
    return render(request, "dashboard/people/invitation.html", context)


urlpatterns = [path("invitations/<str:token>", accept_invitation)]
