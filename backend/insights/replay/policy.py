"""The organization's policy on compression, which laptops learn with each upload."""

from typing import TypedDict

from django.db import transaction
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts import audit
from backend.accounts.api.access import MemberView
from backend.accounts.models import Compression, Member
from backend.accounts.people import require_admin
from backend.common.rest import Input, documented


@transaction.atomic
def set_policy(policy: str, *, actor: Member) -> None:
    require_admin(actor)
    organization = actor.organization
    if organization.compression == policy:
        return
    organization.compression, organization.compression_changed_at = policy, timezone.now()
    organization.save(update_fields=["compression", "compression_changed_at"])
    audit.record("compression.policy_set", actor=actor, subject=organization, policy=policy)


class PolicyInput(Input):
    policy = serializers.ChoiceField(Compression.values)


class Policy(TypedDict):
    policy: str


class PolicyView(MemberView):
    @documented(returns=Policy)
    def get(self, request: Request) -> Response:
        """Whether laptops compress: on, shadow, off, or each person's `choice`."""
        return Response(Policy(policy=self.viewer.organization.compression))

    @documented(returns=Policy, body=PolicyInput)
    def put(self, request: Request) -> Response:
        """Sets the policy. For admins."""
        set_policy(**PolicyInput.check(request.data), actor=self.viewer)
        return self.get(request)
