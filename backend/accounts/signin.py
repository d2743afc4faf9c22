"""One-time sign-in links, which only someone at the server's console can make."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator

from backend.accounts import audit
from backend.accounts.models import User


class _Tokens(PasswordResetTokenGenerator):
    """A token covers the time of the last sign-in, so using it spends it."""

    key_salt = "backscroll.sign-in"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}{user.password}{user.last_login}{timestamp}{user.email}"


def one_time_link(user: User) -> str:
    user.refresh_from_db()
    return f"{settings.PUBLIC_URL}/sign-in/{user.pk}/{_Tokens().make_token(user)}"


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if user and _Tokens().check_token(user, token) else None


def reset_credentials(user: User) -> None:
    """Ends every browser session too, as those depend on the password."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    audit.record_for_user("user.credentials_reset", user)


def vouch_for(user: User) -> None:
    """The console says whose address this is; whoever merely claimed it loses the account."""
    address, is_new = EmailAddress.objects.get_or_create(
        user=user, email=user.email, defaults={"verified": True, "primary": True}
    )
    if not is_new and not address.verified:
        reset_credentials(user)
        address.set_verified()
