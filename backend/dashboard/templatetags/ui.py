"""The components. They are built in: no template needs to load them."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from django import template
from django.template import Context
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.common.paging import Page
from backend.common.text import counted
from backend.dashboard import formats
from backend.dashboard.colours import colour_of
from backend.dashboard.icons import ICONS

register = template.Library()


def _number_filter(show: Callable[[Any], str]) -> None:
    # A missing variable reaches a filter as "".
    register.filter(show.__name__, lambda value: show(None if value == "" else value))


for _show in (formats.number, formats.compact, formats.money, formats.percent, formats.duration):
    _number_filter(_show)
for _filter in (counted, formats.client_name, formats.day, colour_of):
    register.filter(_filter.__name__, _filter)


@register.filter
def moment(at: datetime | None) -> str:
    """The date and time, in the viewer's zone."""
    if not at:
        return formats.UNKNOWN
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), formats.moment(at))


@register.filter
def when(at: datetime | None) -> str:
    """How long ago, if that is under a week."""
    if not at or not (ago := formats.ago(at)):
        return moment(at)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', at.isoformat(), formats.moment(at), ago
    )


def _in_words(value: object) -> str:
    if value in ("", None, []):
        return "none"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


@register.filter
def details(values: dict[str, object]) -> str:
    return "; ".join(f"{name}: {_in_words(value)}" for name, value in values.items())


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>', ICONS[name]
    )


@register.simple_tag
def swatch(name: str) -> SafeString:
    """A name, after a dot of the colour that it has in charts."""
    return format_html('<span class="swatch {}">{}</span>', colour_of(name), name)


@register.filter
def display_name(member: Member) -> str:
    return member.user.name or member.user.email


@register.simple_tag
def avatar(member: Member) -> SafeString:
    return format_html(
        '<span class="avatar {}" data-initial="{}" aria-hidden="true"></span>',
        colour_of(member.user.email),
        display_name(member)[:1].upper(),
    )


@register.simple_tag
def person(member: Member) -> SafeString:
    return format_html(
        '<span class="person" title="{}">{}<span>{}</span></span>',
        member.user.email,
        avatar(member),
        display_name(member),
    )


@register.simple_tag
def stat(label: str, value: object, note: object = "") -> SafeString:
    """Put several in a `<div class="stats">`."""
    return format_html(
        '<div class="stat"><span>{}</span><strong>{}</strong><small>{}</small></div>',
        label,
        value,
        note,
    )


@register.simple_tag
def copy_button(text: str, label: str = "Copy") -> SafeString:
    return format_html(
        '<button type="button" class="button small" data-copy="{}">{}{}</button>',
        text,
        icon("copy"),
        label,
    )


@register.simple_tag
def command(text: str) -> SafeString:
    """A command, key or link, to be copied."""
    return format_html('<div class="command"><code>{}</code>{}</div>', text, copy_button(text))


@register.simple_tag(takes_context=True)
def post_button(
    context: Context, url: str, label: str, style: str = "small", confirm: str = "", **fields: Any
) -> SafeString:
    """A form of one button. With `confirm`, that question is asked first."""
    fields["csrfmiddlewaretoken"] = context["csrf_token"]
    return format_html(
        '<form method="post" action="{}" class="inline" data-confirm="{}">{}'
        '<button class="button {}">{}</button></form>',
        url,
        confirm,
        format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items()),
        style,
        label,
    )


@register.simple_block_tag
def table(content: str, label: str) -> SafeString:
    """Wraps a `<thead>` and a `<tbody>`, and scrolls sideways on a phone."""
    return format_html(
        '<div class="table" role="group" tabindex="0" aria-label="{}"><table>{}</table></div>',
        label,
        content,
    )


@register.simple_block_tag
def empty_state(content: str, title: str, symbol: str = "info") -> SafeString:
    """The content says what to do next."""
    return format_html(
        '<div class="empty">{}<strong>{}</strong><div>{}</div></div>', icon(symbol), title, content
    )


@register.inclusion_tag("dashboard/parts/pager.html", takes_context=True)
def pager(context: Context, page: Page[Any] | str | None, name: str = "cursor") -> dict[str, str]:
    """Takes a page or its next cursor. `name` is the query parameter that carries the cursor."""
    request, links = context["request"], {}
    query = request.GET.copy()
    if query.pop(name, None):
        links["first"] = f"{request.path}?{query.urlencode()}"
    if cursor := getattr(page, "next_cursor", page):
        query[name] = str(cursor)
        links["next"] = f"{request.path}?{query.urlencode()}"
    return links


@register.inclusion_tag("dashboard/parts/session_list.html")
def session_list(
    sessions: Iterable[Session], show_owner: bool = True, show_project: bool = True
) -> dict[str, Any]:
    """Select `ROW_RELATIONS` first."""
    return {"sessions": sessions, "show_owner": show_owner, "show_project": show_project}


@register.filter
def code_spans(text: str) -> SafeString:
    """What stands between backticks becomes code. All of it stays text."""
    parts = enumerate(text.split("`"))
    return format_html_join(
        "", "{}", ((format_html("<code>{}</code>", part) if n % 2 else part,) for n, part in parts)
    )
