"""HTTP: hosts, middleware, templates, static files and REST."""

from urllib.parse import urlsplit

from backend.config import environment as env

SECRET_KEY = env.text("BACKSCROLL_SECRET_KEY", None, "Signs cookies and links.", min_length=50)
PUBLIC_URL = env.url(
    "BACKSCROLL_PUBLIC_URL",
    "http://127.0.0.1:8000",
    "The address that people use, for links.",
    schemes=("https", "http"),
)
ALLOWED_HOSTS = [
    urlsplit(PUBLIC_URL).hostname or "",
    "127.0.0.1",
    "localhost",
    "[::1]",
    *env.text("BACKSCROLL_ALLOWED_HOSTS", "", "Other host names to answer to, with commas.")
    .replace(",", " ")
    .split(),
]
CSRF_TRUSTED_ORIGINS = ["{}://{}".format(*urlsplit(PUBLIC_URL))]
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # A program has sent its key by the time that it could be redirected.
    SECURE_REDIRECT_EXEMPT = ["^api/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

ROOT_URLCONF = "backend.config.urls"
MIDDLEWARE = [
    "backend.config.observe.observe",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "backend.archive.oversight.audit_private_reads",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "backend.dashboard.middleware.DashboardMiddleware",
]
# Transcripts are untrusted: nothing inline runs, and nothing is loaded from elsewhere.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "connect-src", "form-action")},
        "img-src": ["'self'", "data:"],
    }
}
CSRF_FAILURE_VIEW = "backend.dashboard.failures.stale_form"
FORM_RENDERER = "backend.dashboard.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "backend.dashboard.navigation.context",
            ],
            "builtins": ["backend.dashboard.templatetags.ui"],
        },
    }
]
STATIC_URL = "/static/"
# Served from the installed packages, so that no installation needs `collectstatic`.
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["backend.accounts.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["backend.accounts.api.authentication.HasScope"],
    "DEFAULT_PARSER_CLASSES": ["backend.common.rest.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["backend.common.rest.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "backend.common.rest.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "backend.common.schema.Schema",
    "EXCEPTION_HANDLER": "backend.common.rest.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Backscroll",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
}
