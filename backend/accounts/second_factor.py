"""Keeps the secrets of second factors encrypted, under a key derived from the master key."""

import base64
import hmac
from contextlib import suppress

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings


def cipher() -> MultiFernet:
    masters = filter(None, (settings.MASTER_KEY, settings.FORMER_MASTER_KEY))
    keys = (hmac.digest(master, b"second factor", "sha256") for master in masters)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])


def reencrypt_second_factors() -> None:
    """Moves them from the former master key to the present one."""
    for authenticator in Authenticator.objects.all():
        for name in authenticator.data.keys() & {"secret", "seed"}:
            with suppress(InvalidToken):  # Under a key that is lost; `signin --reset` removes it.
                authenticator.data[name] = cipher().rotate(authenticator.data[name]).decode()
        authenticator.save(update_fields=["data"])
