"""The session page's panel of what was injected."""

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from backend.accounts.models import Member
from backend.archive.models import Session
from backend.memory.injection.record import injected_into


def injected_panel(session: Session, viewer: Member) -> SafeString:
    injected = injected_into(session, viewer)
    context = {"injected": injected, "tokens": sum(one.tokens for one in injected)}
    return render_to_string("dashboard/memory/injected.html", context)
