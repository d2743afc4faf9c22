"""Replaces secrets with `[REDACTED:kind]`. Pure, and the same on the laptop and the server."""

from hooks_installer.redaction.dotenv import env_secrets
from hooks_installer.redaction.patterns import check_pattern
from hooks_installer.redaction.redactor import Redactor, TooManySecrets

__all__ = ["Redactor", "TooManySecrets", "check_pattern", "env_secrets"]
