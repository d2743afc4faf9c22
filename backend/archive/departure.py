"""Removing a member: their access ends, and what they shared stays."""

from django.db import transaction

from backend.accounts import audit
from backend.accounts.models import Member, OnRemoval
from backend.accounts.people import end_membership, require_admin
from backend.accounts.services import manages_service
from backend.archive.erasure import erase_sessions
from backend.archive.models import Share, SharingDefault
from backend.archive.outside_links import revoke_links_of


def remove_member(member: Member, *, actor: Member) -> None:
    """Anyone may leave. Sealing needs no step: nobody can read a former member's private work."""
    if member != actor and not manages_service(actor, member):
        require_admin(actor)
    erases = actor.organization.on_removal == OnRemoval.ERASE and not member.is_service
    with transaction.atomic():
        end_membership(member, actor=actor)
        revoke_links_of(member)
        Share.objects.filter(member=member).delete()
        SharingDefault.objects.filter(owner=member).delete()
    if erases:  # After the commit: one transaction could not hold a lock for every session.
        count = erase_sessions(member.sessions.filter(share_set=None), wait=False)
        audit.record("member.private_sessions_erased", actor=actor, subject=member, sessions=count)
