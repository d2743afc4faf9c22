import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from backend.accounts.models import Member
from backend.accounts.people import add_member

HTMX = {"HX-Request": "true"}


def test_a_visitor_is_sent_to_sign_in():
    assert Client().get("/settings")["Location"].endswith("?next=/settings")
    assert "next=" in Client().get("/settings", headers=HTMX)["HX-Redirect"]


def test_a_missing_page_has_navigation_and_a_strict_policy(owner):
    response = owner.browser().get("/nowhere")
    assert response.status_code == 404
    assert 'href="/projects"' in response.text
    policy = response["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_people_switch_only_between_their_own_organizations(owner, outsider):
    browser = owner.browser()
    globex = {"organization": outsider.member.organization_id}
    assert browser.post("/switch-organization", globex).status_code == 404
    add_member(owner.email, "Globex", "member", None)
    assert browser.post("/switch-organization", globex).status_code == 302
    assert "Switch to Acme" in browser.get("/nowhere").text


def test_a_removed_member_is_out_at_once(owner):
    browser = owner.browser()
    Member.objects.filter(id=owner.member.id).update(removed_at=timezone.now())
    response = browser.get("/settings")
    assert response.status_code == 403
    assert "Acme" not in response.text


@pytest.mark.parametrize("headers", [{}, HTMX])
def test_an_outage_is_a_page_that_says_when_to_come_back(owner, headers):
    def refuse(*_):
        raise OperationalError

    browser = owner.browser()
    with connection.execute_wrapper(refuse):
        response = browser.get("/settings", headers=headers)
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "database is not answering" in response.text
