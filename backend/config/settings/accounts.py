"""Signing in, email and rate limits."""

from urllib.parse import unquote, urlsplit

from backend.config import environment as env
from backend.config.settings.web import PUBLIC_URL


def _smtp(url: str) -> tuple[str, int, str, str, str]:
    ports = {"": 0, "smtp": 587, "smtps": 465, "smtp+plain": 25}
    try:
        parts = urlsplit(url)
        if not url or (parts.scheme and parts.hostname):
            login = unquote(parts.username or ""), unquote(parts.password or "")
            return parts.hostname or "", parts.port or ports[parts.scheme], *login, parts.scheme
    except (KeyError, ValueError):
        pass
    raise ValueError("a URL such as smtp://user:password@host:587")


EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, _scheme = env.read(
    "BACKSCROLL_SMTP_URL",
    "",
    "smtp:// (STARTTLS), smtps:// or smtp+plain://. Empty: admins pass links on themselves.",
    _smtp,
)
EMAIL_USE_TLS, EMAIL_USE_SSL, EMAIL_TIMEOUT = _scheme == "smtp", _scheme == "smtps", 10
EMAIL_BACKEND = "backend.accounts.mail.Backend"
DEFAULT_FROM_EMAIL = (
    env.text("BACKSCROLL_EMAIL_FROM", "", "The sender. Empty: backscroll@ the public host.")
    or f"backscroll@{urlsplit(PUBLIC_URL).hostname}"
)

OPEN_SIGNUP = env.switch(
    "BACKSCROLL_OPEN_SIGNUP", False, "Anyone may make an account and a new organization."
)
RATE_LIMIT_A_MINUTE = env.number(
    "BACKSCROLL_RATE_LIMIT", 12_000, "A member's API requests a minute, uploads apart; 0: any."
)
UPLOAD_RATE_LIMIT_A_MINUTE = env.number(
    "BACKSCROLL_UPLOAD_RATE_LIMIT", 60_000, "A member's uploads a minute; 0: any."
)
ALLAUTH_TRUSTED_PROXY_COUNT = env.number(
    "BACKSCROLL_PROXY_COUNT",
    int(PUBLIC_URL.startswith("https://")),
    "Proxies that add to X-Forwarded-For. By default 1 with an https public URL.",
    most=10,
)

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "backend.accounts.adapters.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_VERIFICATION = "optional" if EMAIL_HOST else "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Backscroll] "

MFA_ADAPTER = "backend.accounts.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = "Backscroll"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True

SOCIALACCOUNT_ADAPTER = "backend.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
_issuer = env.url(
    "BACKSCROLL_OIDC_ISSUER", "", "An OpenID Connect provider.", schemes=("https", "http")
)
_required = None if _issuer else ""
_provider = {
    "provider_id": "sso",
    "name": env.text("BACKSCROLL_OIDC_NAME", "Single sign-on", "Its name on the sign-in page."),
    "client_id": env.text("BACKSCROLL_OIDC_CLIENT_ID", _required, "Our id at that provider."),
    "secret": env.text("BACKSCROLL_OIDC_CLIENT_SECRET", _required, "Our secret there."),
    "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
}
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider] if _issuer else []}}
