"""Email is optional: without it, or while it is down, links are passed on by hand."""

import logging
from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import smtp

logger = logging.getLogger(__name__)


class Backend(smtp.EmailBackend):
    """Returns how many were sent, and never logs a message: its link is a credential."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        cause = "BACKSCROLL_SMTP_URL is not set"
        if settings.EMAIL_HOST:
            try:
                return super().send_messages(email_messages)
            except OSError as error:
                cause = type(error).__name__
        logger.warning(
            "An email was not sent (%s). Pass on the invitation's link, "
            "or one from `backscroll-server signin`.",
            cause,
        )
        return 0
