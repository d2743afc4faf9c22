from datetime import timedelta

from django.test import Client
from django.utils import timezone

from backend.accounts.models import AuditEvent
from backend.archive.models import OutsideLink, Session
from backend.pipeline.rebuild import reindex
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import run_pipeline

REMOTE = "git@github.com:acme/shop.git"


def can_read(person, session):
    return Session.objects.visible_to(person.member).contains(session)


def new_transcript(kind=ClaudeTranscript):
    return kind(start=timezone.now() + timedelta(minutes=1)).user("Begun after the default")


def test_the_command_shares_lists_and_takes_back(owner, teammate, colleague, on_laptop):
    transcript = ClaudeTranscript().user("Fix the cart")
    child = owner.upload(transcript.subagent("Look around"))
    session, run = owner.upload(transcript), on_laptop(owner).command
    assert run("share", session.id) == "Private\n"
    printed = run(
        "share", str(session.id)[:8], "--team", "web", "--with", colleague.email, "--link"
    )
    assert "Web, 1 person, outside link" in printed and "/shared/" in printed
    assert can_read(teammate, child) and can_read(colleague, session)

    assert "not shared with Data" in run(
        "share", session.id, "--remove", "--team", "Data", status=1
    )
    left = run("share", session.id, "--remove", "--team", "Web", "--link", "--json")
    assert (left["readers"], left["links"]) == ([{"email": colleague.email, "reason": "named"}], [])
    assert run("share", session.id, "--private") == "Private\n"
    assert "Nobody in this organization" in run("share", session.id, "--with", "x@y.test", status=1)
    assert "sub-agent" in run("share", child.id, "--org", status=1)
    assert "the team Web" in run("share", "shop", "--default", "--team", "Web")
    assert owner.post(f"sessions/{session.id}/shares").status_code == 400
    assert owner.post(f"sessions/{session.id}/shares", organization=False).status_code == 400


def test_the_panel_shares_and_shows_who_can_read(owner, teammate, admin):
    session, browser = owner.upload(ClaudeTranscript().user("Fix the cart")), owner.browser()
    url = f"/sessions/{session.id}/share"
    shown = browser.post(url, {"audience": "organization"}, headers={"HX-Request": "true"})
    assert "2 readers" in shown.text and "<html" not in shown.text
    assert teammate.browser().get(url).status_code == 403

    admin.browser().post("/settings/sharing/switches", {"on_removal": "seal"})
    assert "Suspended" in browser.get(url).text
    assert "turned off" in browser.post(url, {"audience": "team:Web"}).text
    assert "No other member" in browser.post(url, {"private": "true"}).text


def test_an_outside_link_is_hashed_counted_and_ends(owner, admin):
    session = owner.upload(ClaudeTranscript().user("Fix the cart"))
    other = owner.upload(ClaudeTranscript().user("Not for outsiders"))
    link = owner.post(f"sessions/{session.id}/links", expires_in_days=1).json()
    assert link["url"].rpartition("/")[2] not in str(OutsideLink.objects.values()[0])

    visitor, piece = Client(), {"HX-Request": "true"}
    page = visitor.get(link["url"])
    assert "Fix the cart" in page.text and "no-store" in page["Cache-Control"]
    visitor.get(link["url"], headers=piece)
    Client().get(link["url"], headers=piece)
    assert visitor.get(link["url"], {"agent": other.id}).status_code == 404
    assert owner.get(f"sessions/{session.id}/shares").json()["links"][0]["views"] == 2
    assert (
        AuditEvent.objects.filter(event="session.link_viewed", subject_id=session.id).count() == 2
    )

    admin.patch("organization", allow_outside_links=False)
    assert visitor.get(link["url"]).status_code == 404
    assert owner.post(f"sessions/{session.id}/links").json()["code"] == "sharing_forbidden"
    admin.patch("organization", allow_outside_links=True)
    assert visitor.get(link["url"]).status_code == 200
    OutsideLink.objects.update(expires_at=timezone.now())
    assert visitor.get(link["url"]).status_code == 404


def test_a_default_never_reaches_back(owner, teammate):
    resumed = ClaudeTranscript(start=timezone.now() - timedelta(days=1)).user("Begun before")
    unsynced = CodexTranscript(start=resumed.now).user("Begun before, and never uploaded")
    owner.upload(resumed)
    owner.browser().post("/settings/sharing", {"project_name": "shop", "reach": "team"})

    older = [
        owner.upload(resumed.wait(3000).user("Resumed")),
        owner.upload(unsynced, live=False),
        owner.upload(unsynced.wait(3000).fork().user("Forked")),
    ]
    assert not any(can_read(teammate, session) for session in older)

    transcript = new_transcript()
    session = owner.upload(transcript, live=False)
    assert can_read(teammate, session)
    owner.delete(f"sessions/{session.id}/shares")
    owner.upload(transcript.user("More"))
    reindex(Session.objects.all())
    run_pipeline("parse")
    assert not can_read(teammate, session)


def test_a_members_default_beats_the_admins(admin, owner, teammate, colleague):
    everyone = {"project_name": REMOTE, "reach": "org", "for_everyone": True}
    assert owner.post("sharing-defaults", **everyone).status_code == 403
    default = admin.post("sharing-defaults", **everyone).json()
    owner.post("sharing-defaults", project_name=REMOTE, reach="private")
    assert "acme/shop" in colleague.browser().get("/settings/sharing").text
    assert not can_read(colleague, owner.upload(new_transcript()))
    assert can_read(colleague, teammate.upload(new_transcript()))

    assert teammate.delete(f"sharing-defaults/{default['id']}").status_code == 403
    admin.delete(f"sharing-defaults/{default['id']}")
    assert not can_read(colleague, teammate.upload(new_transcript()))


def test_only_reads_that_need_the_switch_are_audited_as_private(admin, lead, owner, colleague):
    private, shared = (owner.upload(ClaudeTranscript().user(text)) for text in ("Mine", "Ours"))
    elsewhere = colleague.upload(ClaudeTranscript().user("Another team's"))
    owner.post(f"sessions/{shared.id}/shares", team="Web")
    admin.patch("organization", allow_private_reading=True)
    assert owner.get("organization").json()["allow_private_reading"]

    lead.transfer(private.id), lead.transfer(shared.id)
    assert lead.get(f"sessions/{elsewhere.id}/transfer").status_code == 404
    rows = admin.get("audit", event="session.read_privately").json()["events"]
    assert [(row["actor"], row["subject_id"]) for row in rows] == [(lead.email, str(private.id))]
