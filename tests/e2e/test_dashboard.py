"""What people do in a real browser. A console error or an axe finding fails the test."""

import re
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from backend.transcripts.writers import ClaudeTranscript
from tests.e2e.support.browser import assert_accessible, open_page
from tests.support.cast import upload_body
from tests.support.hostile import HOSTILE, hostile_transcripts
from tests.support.waiting import eventually

PASSWORD = "a long made-up phrase"
PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}


class Admin:
    """The first member of a new organization, signed in by the one-time link."""

    def __init__(self, server, page):
        self.organization = f"acme-{uuid.uuid4().hex[:8]}"
        self.email = f"admin@{self.organization}.test"
        self.api = server.api(server.adduser(self.email, self.organization, role="admin"))
        self._sent = {}
        page.goto(server.sign_in_link(self.email))
        # An empty Home reloads itself when a session arrives, which would cut a `goto` short.
        page.goto(f"{server.url}/sessions")

    def upload(self, transcript):
        """Returns the session's path once what was added can be searched."""
        name, whole = (transcript.session_id, transcript.agent_id), transcript.to_bytes()
        start, self._sent[name] = self._sent.get(name, 0), len(whole)
        body = upload_body(
            transcript.client,
            transcript.session_id,
            [({"start": start}, whole[start:])],
            agent_id=transcript.agent_id,
            live=False,
        )
        sent = self.api.post("uploads", content=body, headers={"Content-Type": "application/zstd"})
        eventually(lambda: self.api.get("progress").json()["searchable"], "the upload's indexing")
        return f"/sessions/{sent.raise_for_status().json()['session_id']}"


@pytest.fixture
def admin(server, page):
    return Admin(server, page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shown_once(within):
    return within.locator(".command code").inner_text()


def test_from_a_first_session_by_search_to_its_message(server, page, admin):
    page.goto(server.url)
    expect(page.get_by_text("Waiting for your first session")).to_be_visible()
    assert_accessible(page)
    transcript = ClaudeTranscript(start=datetime.now(UTC) - timedelta(minutes=5))
    transcript.user("Make the checkout reliable")
    for step in range(80):
        transcript.assistant(f"Step {step} is done.").shell(f"make step{step}", "ok")
    transcript.shell("make refunds", "ok\n" * 300 + "error: idempotency key reused", exit_code=2)
    admin.upload(transcript.assistant("Shall I go on?"))
    expect(page.get_by_role("link", name="Make the checkout reliable")).to_be_visible()
    assert_accessible(page)

    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("idempo")
    expect(page.get_by_role("option").locator("mark")).to_have_text("idempotency")
    assert_accessible(page)
    page.keyboard.type("t")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("#msg_"))
    landed = page.locator(".block.target")
    expect(landed).to_contain_text("Failed, exit 2")
    expect(landed).to_be_in_viewport()
    assert_accessible(page)

    admin.upload(transcript.user("Yes, and add a test."))
    expect(page.locator(".block.user").last).to_contain_text("Yes, and add a test.")
    expect(landed.get_by_text("idempotency key reused")).to_be_visible()
    page.get_by_role("link", name="Show earlier messages").click()
    expect(page.locator(".conversation").get_by_text("Step 60 is done.")).to_be_attached()

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Copy handoff").click()
    page.wait_for_function("() => document.getElementById('toast').textContent === 'Copied'")
    assert "Make the checkout reliable" in page.evaluate("navigator.clipboard.readText()")

    page.goto(f"{server.url}/search")
    page.get_by_label("Search sessions").first.fill("idempotency")
    expect(page.locator("#results mark")).to_have_text("idempotency")
    assert_accessible(page)
    page.get_by_label("Assistant").select_option("codex")
    expect(page.get_by_text("Nothing that you can see matches")).to_be_visible()
    assert page.url.endswith("/search?q=idempotency&client=codex")


def test_an_invited_teammate_sees_a_session_only_while_it_is_shared(
    server, browser, page, admin, console_errors
):
    session = server.url + admin.upload(ClaudeTranscript().user("Plan the migration"))
    email = f"teammate@{admin.organization}.test"
    page.goto(f"{server.url}/settings/members")
    page.get_by_label("Email").fill(email)
    press(page, "Invite")
    invitation = shown_once(page)
    assert_accessible(page)

    teammate = open_page(browser, console_errors, timezone_id="Asia/Tokyo", **PHONE)
    teammate.goto(invitation)
    assert_accessible(teammate)
    teammate.get_by_label("Choose a password").fill(PASSWORD)
    press(teammate, "Join")
    expect(teammate.get_by_role("heading", name="Connect a laptop")).to_be_visible()
    teammate.goto(f"{server.url}/sessions")
    teammate.locator(".account summary").click()
    press(teammate, "Sign out")
    teammate.wait_for_url(re.compile("login"))
    assert_accessible(teammate)
    teammate.get_by_label("Email").fill(email)
    teammate.get_by_label("Password").fill(PASSWORD)
    press(teammate, "Sign in")
    teammate.wait_for_url(f"{server.url}/")
    assert teammate.request.get(session).status == 404

    page.goto(session)
    expect(page.locator("#session-heading")).to_contain_text("Private")
    page.get_by_role("link", name="Share", exact=True).click()
    page.get_by_label("Share with").select_option(label=email)
    press(page, "Share")
    expect(page.locator("#session-heading")).not_to_contain_text("Private")
    assert_accessible(page)

    teammate.reload()
    teammate.get_by_role("link", name="Plan the migration").click()
    expect(teammate.locator(".block.user time")).to_contain_text("18:00")
    assert teammate.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(teammate)
    teammate.goto(f"{server.url}/sessions")

    press(page, "Unshare")
    expect(page.locator("#session-heading")).to_contain_text("Private")
    teammate.reload()
    expect(teammate.get_by_text("No sessions yet")).to_be_visible()
    assert teammate.request.get(session).status == 404


def test_hostile_text_runs_and_loads_nothing_for_its_owner_or_by_an_outside_link(
    server, browser, page, admin, console_errors
):
    session, *_ = map(admin.upload, hostile_transcripts())
    visitor, requested = open_page(browser, console_errors), []
    for each in (page, visitor):
        each.on("request", lambda request: requested.append(request.url))

    def read_everything(reader):
        reader.locator(".block:has(.subagent) > details > summary").click()
        reader.locator(".subagent").scroll_into_view_if_needed()
        expect(reader.locator(".subagent .block.assistant")).to_be_visible()
        folds = reader.locator(".block > details")
        folds.evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        expect(reader.locator(".block.user").first).to_contain_text("<script>pwn()</script>")
        expect(reader.locator(".diff del")).to_have_text(HOSTILE)
        expect(reader.locator("pwn, img")).to_have_count(0)
        assert_accessible(reader)

    page.goto(server.url + session)
    read_everything(page)
    page.get_by_role("link", name="Share", exact=True).click()
    press(page, "Create link")
    visitor.goto(link := shown_once(page.get_by_role("dialog")))
    read_everything(visitor)
    assert all(url.startswith((server.url, "data:")) and "pwn" not in url for url in requested)

    visitor.goto("about:blank")
    press(page, "Revoke")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    assert visitor.request.get(link).status in (404, 410)


def test_a_key_works_until_it_is_revoked_and_every_section_is_accessible(server, page, admin):
    page.goto(f"{server.url}/settings/keys")
    page.get_by_label("Name").fill("Build server")
    press(page, "Create key")
    api = server.api(shown_once(page))
    assert api.get("me").json()["email"] == admin.email
    assert_accessible(page)

    row = page.get_by_role("row", name="Build server")
    press(row, "Revoke")
    press(page.get_by_role("dialog"), "Cancel")
    assert api.get("me").status_code == 200
    press(row, "Revoke")
    press(page.get_by_role("dialog"), "Revoke")
    expect(row).to_have_count(0)
    assert api.get("me").status_code == 401

    admin.upload(ClaudeTranscript().user("Fix the cart").edit("a.py", "a", "b").assistant("Done"))
    links = page.locator("nav a").evaluate_all("links => links.map(link => link.href)")
    for index, link in enumerate(links):
        page.emulate_media(color_scheme="dark" if index % 2 else "light")
        assert page.goto(link).ok
        assert_accessible(page)
