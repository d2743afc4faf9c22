"""Signing in. The dashboard gives these pages their look."""

from allauth.account.utils import perform_login
from allauth.socialaccount.providers.openid_connect import views as oidc
from csp.decorators import csp_update
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import include, path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from django.views.generic import RedirectView

from backend.accounts.signin import user_of_link


@never_cache
@require_GET
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponseBase:
    user = user_of_link(user_id, token)
    if user is None:
        if not request.user.is_authenticated:
            messages.error(request, "That sign-in link has been used, or has expired.")
        return redirect("account_login")
    if not user.has_usable_password():
        messages.info(request, "To sign in again later, set a password under Settings, Account.")
    response: HttpResponseBase = perform_login(request, user)
    return response


# Its form is redirected to the provider, whose address only discovery tells.
begin_single_sign_on = csp_update({"form-action": ["https:", "http:"]})(oidc.login)

urlpatterns = [
    path("sign-in/<int:user_id>/<str:token>", sign_in_by_link, name="sign_in_by_link"),
    # An address is who someone is to their colleagues, so allauth's page to change it is hidden.
    path("accounts/email/", RedirectView.as_view(url="/settings/account")),
    path("accounts/oidc/<str:provider_id>/login/", begin_single_sign_on),
    path("accounts/", include("allauth.urls")),
]
