"""Here, and not with the other members' routes, because removal reaches sessions."""

from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.api.members import MemberRoleView
from backend.accounts.people import access_member
from backend.archive.departure import remove_member
from backend.common.rest import documented


class OneMemberView(MemberRoleView):
    @documented(status=204)
    def delete(self, request: Request, member_id: str) -> Response:
        """Ends a member's access, keys and outside links. What they shared stays."""
        remove_member(access_member(self.viewer, member_id), actor=self.viewer)
        return Response(status=204)
