"""Where an outside link leads."""

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from backend.accounts import rates
from backend.archive.outside_links import access_link, count_view
from backend.dashboard.conversation.page import shared_conversation
from backend.dashboard.shell import is_fragment

REQUESTS_A_MINUTE = 1200
COUNTED = "counted"


@never_cache
@require_GET
def shared_session(request: HttpRequest, token: str) -> HttpResponse:
    rates.admit_address(request, "outside link requests", REQUESTS_A_MINUTE)
    link = access_link(token)
    response = shared_conversation(request, link.session, request.path)
    # The pieces that a page asks for later are part of its view.
    if not (is_fragment(request) and request.get_signed_cookie(COUNTED, "", salt=token)):
        count_view(link, rates.address_of(request))
        response.set_signed_cookie(COUNTED, "yes", salt=token, path=request.path, httponly=True)
    return response


urlpatterns = [path("shared/<str:token>", shared_session)]
