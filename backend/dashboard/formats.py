"""Numbers and times as people read them. What was not measured shows as a dash, never as zero."""

from datetime import date, datetime, timedelta
from decimal import Decimal

from django.utils import timezone

Number = float | Decimal | None
UNKNOWN = "–"
CLIENT_NAMES = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "cursor": "Cursor",
    "vscode-copilot": "VS Code Copilot",
    "copilot-cli": "Copilot CLI",
    "gemini-cli": "Gemini CLI",
}


def number(value: Number) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def compact(value: Number) -> str:
    """950, 12.3k, 4.56M."""
    if value is None:
        return UNKNOWN
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def money(dollars: Number) -> str:
    if dollars is None:
        return UNKNOWN
    if 0 < dollars < 0.005:
        return "<$0.01"
    return f"${dollars:,.0f}" if dollars >= 1000 else f"${dollars:,.2f}"


def percent(out_of_100: Number) -> str:
    return UNKNOWN if out_of_100 is None else f"{out_of_100:.1f}".removesuffix(".0") + "%"


def duration(length: timedelta | float | None) -> str:
    """Takes seconds too."""
    if length is None:
        return UNKNOWN
    seconds = max(0, round(length.total_seconds() if isinstance(length, timedelta) else length))
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    if days:
        return f"{days} d {hours % 24} h".removesuffix(" 0 h")
    if hours:
        return f"{hours} h {minutes % 60} min".removesuffix(" 0 min")
    return f"{minutes} min" if minutes else f"{seconds} s"


def client_name(client: str) -> str:
    return CLIENT_NAMES.get(client, client)


def day(on: date) -> str:
    return f"{on:%b} {on.day}" + ("" if on.year == timezone.localdate().year else f", {on.year}")


def moment(at: datetime) -> str:
    try:
        at = timezone.localtime(at)
    except OverflowError:  # A transcript may claim the first or last day of the calendar.
        return UNKNOWN
    return f"{day(at)}, {at:%H:%M}"


def ago(at: datetime) -> str | None:
    """None where a date reads better."""
    seconds = (timezone.now() - at).total_seconds()
    if not -60 < seconds < 7 * 86400:
        return None
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"
