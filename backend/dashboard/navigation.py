"""The sidebar and the settings tabs, given to every template."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from backend.accounts.models import Member
from backend.dashboard.pages import collect
from backend.dashboard.shell import memberships

SECTIONS = ("Home", "Sessions", "Projects", "Memory", "Usage", "Signals", "Replay", "Settings")
THEMES = ("system", "light", "dark")


@dataclass(frozen=True)
class Tab:
    """A settings page. Its view still checks who may open it."""

    label: str
    url_name: str
    order: int
    admin_only: bool = False


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    is_current: bool


@cache
def _all_tabs() -> list[Tab]:
    return sorted(collect("settings_tabs"), key=lambda tab: tab.order)


def _link(label: str, url: str, path: str) -> Link:
    return Link(label, url, path == url or path.startswith(url + "/"))


def tabs_for(viewer: Member, path: str) -> list[Link]:
    allowed = (tab for tab in _all_tabs() if viewer.is_admin or not tab.admin_only)
    return [_link(tab.label, reverse(tab.url_name), path) for tab in allowed]


def context(request: HttpRequest) -> dict[str, Any]:
    """Lazy, so that a page which shows no navigation asks nothing of the database."""
    found = SimpleLazyObject(lambda: memberships(request))
    theme = request.COOKIES.get("theme")
    # allauth's pages, for passwords and second factors, belong under Account.
    path = reverse("account") if request.path.startswith("/accounts/") else request.path
    return {
        "memberships": found,
        "viewer": SimpleLazyObject(lambda: next(iter(memberships(request)), None)),
        "sections": [
            _link(name, "/" if name == "Home" else f"/{name.lower()}", path) for name in SECTIONS
        ],
        "settings_tabs": lambda: [
            tab for viewer in memberships(request)[:1] for tab in tabs_for(viewer, path)
        ],
        "themes": THEMES,
        "theme": theme if theme in THEMES else THEMES[0],
    }
