"""One-time sign-in links, which only someone at the server's console can make."""

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator

from backend.accounts.models import User


class _Tokens(PasswordResetTokenGenerator):
    """A token covers the time of the last sign-in, so using it spends it."""

    key_salt = "backscroll.sign-in"

    def _make_hash_value(self, user: User, timestamp: int) -> str:  # type: ignore[override]
        return f"{user.pk}{user.password}{user.last_login}{timestamp}{user.email}"


def one_time_link(user: User) -> str:
    user.refresh_from_db()
    return f"{settings.PUBLIC_URL}/sign-in/{user.pk}/{_Tokens().make_token(user)}"


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if user and _Tokens().check_token(user, token) else None
