"""Search, the outline, and a project's files and fixes."""

import html
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from backend.archive.models import Message, Session
from backend.transcripts.writers import ClaudeTranscript
from tests.support.cast import share

HTMX = {"HX-Request": "true"}


def pieces(response):
    return [html.unescape(url) for url in re.findall('hx-get="([^"]+)"', response.text)]


def mending(error="KeyError: 'currency'", **options):
    return (
        ClaudeTranscript(**options)
        .user("The checkout crashes for guests, please find out why")
        .shell("pytest tests/test_cart.py", f"E   {error}\n1 failed", exit_code=1)
        .assistant("Guests have no currency, so I will use a default.")
        .edit("cart.py", "user['currency']", "user.get('currency')")
        .shell("pytest tests/test_cart.py", "1 passed")
        .assistant("Guests can check out now.")
    )


def test_a_half_typed_word_finds_its_message_and_only_for_those_who_may_see_it(owner, teammate):
    owner.upload(ClaudeTranscript().user("Tidy up").assistant("Refunds need an idempotency key."))
    answer = Message.objects.get(kind="assistant").public_id
    for url in ("/search", "/search/palette"):
        found = owner.browser().get(url, {"q": "refunds ide"}).text
        assert "<mark>idempotency</mark>" in found
        assert f'href="/messages/{answer}?mark=Refunds&amp;mark=idempotency"' in found
        assert "Tidy up" not in teammate.browser().get(url, {"q": "refunds ide"}).text
    narrowed = owner.browser().get("/search", {"q": "refunds", "project": "nope"}, headers=HTMX)
    assert "No project that you can see" in narrowed.text and "<html" not in narrowed.text


def test_the_outline_opens_down_to_every_message_and_the_summary_is_for_people(owner):
    transcript = ClaudeTranscript()
    for turn in range(40):
        transcript.user(f"Please look into problem {turn} of the checkout")
        transcript.assistant(
            f"Problem {turn} is solved. " + "It took some care. " * 150 * (turn < 35)
        )
    session, browser = owner.upload(transcript, events=["SessionEnd"]), owner.browser()
    page = browser.get(f"/sessions/{str(session.id)[:8]}")
    summary = page.text.partition('id="summary"')[2].partition("</section>")[0]
    assert "problem 0 of the checkout" in summary
    assert not re.search("Left out|lcm_|msg_|sum_", summary)

    waiting, reached = [url for url in pieces(page) if "/outline" in url], []
    assert len(waiting) > 1
    while waiting:
        level = browser.get(waiting.pop(0), headers=HTMX)
        waiting[:0] = pieces(level)
        reached += re.findall(r'class="clip[^"]*" href="/messages/(\w+)"', level.text)
    assert reached == [message.public_id for message in Message.objects.order_by("position")]


def test_a_project_tells_why_a_file_changed_and_what_fixed_an_error(owner, teammate):
    session = owner.upload(mending())
    private = owner.upload(mending("TypeError: confidential is not callable"))
    share(session, member=teammate.member)
    project, browser = f"/projects/{session.project_id}", teammate.browser()
    assert "1 edit" in browser.get(project).text

    history = browser.get(f"{project}/files/history", {"path": "cart.py"})
    (reason,) = pieces(history)
    assert "<ins" in history.text and "crashes for guests" in browser.get(reason).text
    fixes = browser.get(f"{project}/fixes")
    (remedy,) = pieces(fixes)
    assert "KeyError" in fixes.text and "Guests have no currency" in browser.get(remedy).text

    for url in (f"{project}/files/history?path=cart.py", f"{project}/fixes"):
        (hidden,) = set(pieces(owner.browser().get(url))) - {reason, remedy}
        assert browser.get(hidden).status_code == 404
    related = f"/sessions/{session.id}/related"
    assert str(private.id) in owner.browser().get(related).text
    assert str(private.id) not in browser.get(related).text


def test_files_fixes_and_results_cost_the_same_however_many(owner):
    project, browser = f"/projects/{owner.upload(mending()).project_id}", owner.browser()
    urls = [f"{project}/{part}" for part in ("files", "files/history?path=cart.py", "fixes")]

    def cost(url):
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(url).status_code == 200
        return len(queries)

    before = [cost(url) for url in (*urls, "/search?q=guests")]
    for error in ("TypeError: no total", "ValueError: bad tax", "OSError: disk is full"):
        owner.upload(mending(error))
    assert [cost(url) for url in (*urls, "/search?q=guests")] == before


def test_an_admin_merges_a_renamed_project_and_its_links_live_on(admin):
    old, new = admin.upload(mending(cwd="/src/store")), admin.upload(mending())
    browser, url = admin.browser(), f"/projects/{old.project_id}"
    assert browser.post(f"{url}/merge", {"into": "acme/shop"}).url.endswith(str(new.project_id))
    assert "2 sessions" in browser.get(url).text


def test_the_owner_copies_a_handoff_encrypts_and_deletes(owner, teammate):
    session = owner.upload(mending())
    share(session, member=teammate.member)
    url, browser = f"/sessions/{session.id}", owner.browser()
    assert "crashes for guests" in browser.get(f"{url}/handoff").text
    for action in ("encrypt", "delete"):
        assert teammate.browser().post(f"{url}/{action}").status_code == 403

    encrypted = browser.post(f"{url}/encrypt", {"encrypted": "on"}, follow=True).text
    assert "Remove encryption" in encrypted and "Guests can check out now" in encrypted
    browser.post(f"{url}/encrypt", {"encrypted": "off"})
    assert Session.objects.get().key_id is None
    assert "was deleted" in browser.post(f"{url}/delete", follow=True).text
    assert browser.get(url).status_code == 404
