"""How django-allauth behaves here."""

from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.http import HttpRequest

from backend.accounts import audit, second_factor
from backend.accounts.invitations import remembered_invitation
from backend.accounts.models import User


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.OPEN_SIGNUP

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        audit.record_for_user("user.signed_in", user, address=self.get_client_ip(request))

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        if user := User.objects.filter(email=str(credentials.get("email")).lower()).first():
            audit.record_for_user("user.sign_in_failed", user, address=self.get_client_ip(request))

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        audit.record_for_user("user.password_changed", user)

    def send_notification_mail(self, template: str, user: User, *args: Any, **more: Any) -> None:
        if template.startswith("mfa/"):  # Such as `mfa/email/totp_activated`.
            audit.record_for_user(f"user.{template.rpartition('/')[2]}", user)
        super().send_notification_mail(template, user, *args, **more)

    def get_reset_password_from_key_url(self, key: str) -> str:
        """The request's own host may be one that only the server can reach."""
        path: str = urlsplit(super().get_reset_password_from_key_url(key)).path
        return settings.PUBLIC_URL + path


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return second_factor.cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return second_factor.cipher().decrypt(encrypted_text).decode()


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        addresses: list[EmailAddress] = sociallogin.email_addresses
        if not addresses or not addresses[0].verified:
            return False
        invitation = remembered_invitation(request)
        is_invited = invitation is not None and invitation.email in ("", addresses[0].email.lower())
        return settings.OPEN_SIGNUP or is_invited
