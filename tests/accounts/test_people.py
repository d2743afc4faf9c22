import pytest
from django.test import Client
from django.utils import timezone

from backend.accounts.models import Invitation, User
from backend.accounts.people import add_member
from backend.common.errors import Conflict
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import run_pipeline

PASSWORD = "a long enough phrase"


def with_key(secret):
    return Client(headers={"X-API-Key": secret})


def test_an_emailed_invitation_admits_one_new_person(admin, owner, mailoutbox):
    made = admin.post("invitations", email="New@Acme.test", role="lead", team="web").json()
    assert made["emailed"] and made["url"] in mailoutbox[0].body
    assert made["url"].rpartition("/")[2] not in str(Invitation.objects.values()[0])
    assert "new@acme.test" in admin.browser().get("/settings/members").text

    browser = Client()
    assert "Join Acme" in browser.get(made["url"]).text
    assert "too short" in browser.post(made["url"], {"password": "short"}).text
    browser.post(made["url"], {"email": "boss@acme.test", "password": PASSWORD})
    assert "new@acme.test" in browser.get("/settings/account").text
    (row,) = owner.get("members", role="lead", team="Web").json()["members"]
    assert (row["email"], row["teams"]) == ("new@acme.test", ["Web"])
    assert Client().get(made["url"]).status_code == 404
    assert admin.post("invitations", email="new@acme.test").json()["code"] == "already_member"


def test_an_invitation_never_takes_over_an_account(outsider, owner, teammate):
    url = outsider.post("invitations", email=owner.email).json()["url"]
    assert "has an account" in Client().post(url, {"password": PASSWORD}).text
    assert not User.objects.get(email=owner.email).has_usable_password()
    assert teammate.browser().post(url).status_code == 403

    browser = owner.browser()
    browser.post(url)
    assert "member in Globex" in browser.get("/settings/account").text
    assert owner.get("me").json()["organization"] == "Acme"


def test_an_invitation_ends_with_time_withdrawal_or_its_sender(admin, owner):
    def invite():
        return admin.browser().post("/settings/members", {"role": "admin"}).context["invited"]

    expired, withdrawn, orphaned = invite(), invite(), invite()
    Invitation.objects.filter(id=expired.invitation.id).update(expires_at=timezone.now())
    admin.delete(f"invitations/{withdrawn.invitation.id}")
    links = [each.link for each in (expired, withdrawn, orphaned)]
    assert [Client().get(link).status_code for link in links] == [404, 404, 200]
    admin.patch(f"members/{owner.email}", role="admin")
    owner.patch(f"members/{admin.email}", role="member")
    assert Client().get(orphaned.link).status_code == 404


def test_an_organization_keeps_an_admin(admin, owner):
    assert admin.patch(f"members/{admin.email}", role="lead").json()["code"] == "last_admin"
    assert admin.delete(f"members/{admin.email}").json()["code"] == "last_admin"
    with pytest.raises(Conflict):
        add_member(admin.email, "Acme", "member")
    admin.browser().post(f"/settings/members/{owner.member.id}/role", {"role": "admin"})
    assert admin.delete(f"members/{admin.email}").status_code == 204


def test_an_admin_renames_the_organization(admin, owner, outsider):
    for person, name in (
        (admin, "Acme Labs"),
        (owner, "Mine"),
        (admin, " "),
        (outsider, "Acme Labs"),
    ):
        person.browser().post("/settings/name", {"name": name})
    assert owner.get("me").json()["organization"] == "Acme Labs"
    assert outsider.get("me").json()["organization"] != "Acme Labs"


def test_removal_ends_access_but_keeps_what_was_shared(admin, owner, teammate):
    shared, private = (owner.upload(ClaudeTranscript().user(text)) for text in ("Ours", "Mine"))
    owner.post(f"sessions/{shared.id}/shares", team="Web")
    link = owner.post(f"sessions/{shared.id}/links").json()["url"]
    admin.patch("organization", allow_private_reading=True)
    browser = owner.browser()

    admin.browser().post(f"/settings/members/{owner.member.id}/remove")
    assert owner.get("me").status_code == 401
    assert browser.get("/settings/keys").status_code == 403
    assert Client().get(link).status_code == 404
    assert owner.email in str(teammate.transfer(shared.id))
    assert admin.get(f"sessions/{private.id}/messages").status_code == 404

    add_member(owner.email, "Acme")
    assert owner.get("me").status_code == 401
    assert Client().get(link).status_code == 404
    assert browser.get(f"/sessions/{private.id}/share").status_code == 200


def test_the_erase_policy_spares_what_was_shared(admin, owner, teammate):
    transcript = ClaudeTranscript().user("Ours")
    child, shared = owner.upload(transcript.subagent("Look around")), owner.upload(transcript)
    owner.upload(ClaudeTranscript().user("Mine"))
    owner.post(f"sessions/{shared.id}/shares", member=teammate.email)
    admin.patch("organization", on_removal="erase")
    assert "sessions are erased" in owner.browser().get("/settings/account").text
    admin.delete(f"members/{owner.email}")
    run_pipeline("erase")
    assert set(owner.member.sessions.all()) == {shared, child}


def test_teams_are_managed_by_rest_and_by_page(admin, owner):
    team = admin.post("teams", name="<b>Ops</b>").json()
    assert admin.post("teams", name="WEB").json()["code"] == "name_taken"
    browser, url = admin.browser(), f"/settings/teams/{team['id']}"
    browser.post(url, {"do": "add", "member": owner.member.id})
    page = browser.get(url).text
    assert owner.email in page and "<b>Ops" not in page
    browser.post(url, {"do": "rename", "name": "Ops"})
    admin.delete(f"teams/Web/members/{owner.email}")
    assert [team.name for team in owner.member.teams.all()] == ["Ops"]
    browser.post(url, {"do": "delete"})
    assert [row["name"] for row in owner.get("teams").json()["teams"]] == ["Web"]


def test_a_service_account_belongs_to_its_team(admin, lead, owner, colleague):
    assert owner.post("service-accounts", name="CI", team="Web").status_code == 403
    assert lead.post("service-accounts", name="CI", team="Data").status_code == 403
    service = lead.post("service-accounts", name="CI", team="Web").json()
    assert owner.post("keys", name="Mine now", member=service["id"]).status_code == 403
    assert admin.post("keys", name="Yours", member=owner.email).status_code == 403
    assert admin.patch(f"members/{service['id']}", role="admin").status_code == 400
    assert admin.delete("teams/Web").json()["code"] == "team_in_use"

    lead.client = with_key(
        lead.post("keys", name="Nightly", member=service["id"]).json()["api_key"]
    )
    admin.delete(f"members/{lead.email}")
    session = lead.upload(ClaudeTranscript().user("Nightly run"))
    assert lead.post("keys", name="Another").status_code == 403
    admin.delete(f"members/{service['id']}")
    assert lead.get("me").status_code == 401
    assert owner.get(f"sessions/{session.id}/messages").status_code == 200
    assert colleague.get(f"sessions/{session.id}/messages").status_code == 404


def test_redaction_patterns_are_checked_and_reach_uploads(admin, owner):
    browser = admin.browser()
    assert "Pattern 2" in browser.post("/settings/redaction", {"patterns": "ok\n(?<=a)b"}).text
    browser.post("/settings/redaction", {"patterns": "\ufeffACME-[0-9]{4}\r\n\r\n"})
    assert owner.get("me").json()["policy"]["redaction_patterns"] == ["ACME-[0-9]{4}"]
    session = owner.upload(ClaudeTranscript().user("Use ACME-1234"))
    assert "ACME-1234" not in str(owner.transfer(session.id))
    assert "ACME-" not in admin.get("audit").text


def test_only_open_sign_up_lets_anyone_found_an_organization(owner, settings):
    browser = owner.browser()
    assert "operator" in browser.post("/organizations/new", {"name": "Initech"}).text
    settings.OPEN_SIGNUP = True
    assert "taken" in browser.post("/organizations/new", {"name": "Acme"}).text
    browser.post("/organizations/new", {"name": "Initech"})
    assert "admin in Initech" in browser.get("/settings/account").text
