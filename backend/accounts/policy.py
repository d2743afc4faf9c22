"""What an organization asks of its laptops."""

from typing import Any

from backend.accounts.models import Organization

PROTOCOL = 1


def laptop_policy(organization: Organization) -> dict[str, Any]:
    return {
        "redaction_patterns": organization.redaction_patterns,
        "compression": organization.compression,
    }
