"""`backscroll login`: a laptop asks, a person approves in a browser, the laptop claims its key."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from backend.accounts.keys import create_key, digest
from backend.accounts.models import LoginRequest, Member
from backend.accounts.people import clean_name
from backend.common.errors import Gone, NotFound

LIFETIME = timedelta(minutes=10)
POLL_SECONDS = 2
# No vowels to spell words with, and no digits to mistake for letters (RFC 8628).
CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


def _with_dash(letters: str) -> str:
    return f"{letters[:4]}-{letters[4:8]}"


def request_login(device_name: str) -> tuple[LoginRequest, str]:
    LoginRequest.objects.filter(expires_at__lt=timezone.now()).delete()
    device_code = secrets.token_urlsafe(32)
    request = LoginRequest.objects.create(
        digest=digest(device_code),
        user_code=_with_dash("".join(secrets.choice(CODE_LETTERS) for _ in range(8))),
        device_name=clean_name(device_name, "device"),
        expires_at=timezone.now() + LIFETIME,
    )
    return request, device_code


def waiting_login(user_code: str) -> LoginRequest:
    code = _with_dash("".join(letter for letter in user_code.upper() if letter in CODE_LETTERS))
    waiting = LoginRequest.objects.filter(expires_at__gt=timezone.now(), approved_by=None)
    request = waiting.filter(user_code=code).first()
    if request is None:
        raise NotFound("No laptop is waiting with that code. Run `backscroll login` again.")
    return request


def answer_login(request: LoginRequest, *, approve: bool, actor: Member) -> None:
    unanswered = LoginRequest.objects.filter(id=request.id, approved_by=None)
    if approve:
        unanswered.update(approved_by=actor)
    else:
        unanswered.delete()


@transaction.atomic
def claim_key(device_code: str) -> str | None:
    """None while nobody has answered. The key is made only now, so it is never stored."""
    live = LoginRequest.objects.filter(digest=digest(device_code), expires_at__gt=timezone.now())
    request = live.select_for_update().first()
    if request is None or (request.approved_by and request.approved_by.removed_at):
        raise Gone("This login was refused, used or has expired. Start again.", code="login_ended")
    if (member := request.approved_by) is None:
        return None
    request.delete()
    return create_key(member, request.device_name, actor=member)[1]
