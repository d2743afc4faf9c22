"""Django's settings, in parts by subject."""

from backend.config.settings.accounts import *
from backend.config.settings.archive import *
from backend.config.settings.memory import *
from backend.config.settings.operations import *
from backend.config.settings.search import *
from backend.config.settings.signals import *
from backend.config.settings.stores import *
from backend.config.settings.web import *

INSTALLED_APPS = [
    "backend.standalone",
    "backend.dashboard",
    "backend.pipeline",
    "backend.insights",
    "backend.memory",
    "backend.search",
    "backend.archive",
    "backend.accounts",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
AUTH_USER_MODEL = "accounts.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
