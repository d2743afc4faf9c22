import html
import re
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from backend.archive.models import Session, Work
from backend.common.connect import connect_command
from backend.dashboard.warmth import warm_up
from backend.search.embedding.stage import EMBED
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import share


def test_an_empty_home_says_how_to_connect_and_notices_the_first_session(owner):
    warm_up()
    browser = owner.browser()
    assert connect_command() in html.unescape(browser.get("/").text)
    assert browser.get("/first-session").status_code == 204
    owner.upload(ClaudeTranscript().user("Fix the cart"))
    assert browser.get("/first-session")["HX-Refresh"] == "true"
    home = browser.get("/").text
    assert "Fix the cart" in home and "Connect a laptop" not in home


def test_home_the_session_and_usage_agree_on_cost(owner):
    def spend(days_ago, tokens):
        transcript = ClaudeTranscript(start=timezone.now() - timedelta(days=days_ago))
        return owner.upload(transcript.user("Go").assistant("Done", tokens, 0))

    spend(10, 50_000)
    session, browser = spend(3, 100_000), owner.browser()
    home = browser.get("/").text
    cost = re.search(r"Estimated cost</span><strong>(\$[\d.]+)</strong><small>↑ 100% on", home)[1]
    usage = browser.get(html.unescape(re.search('href="(/usage[?][^"]+)', home)[1]))
    assert f"Estimated cost</span><strong>{cost}<" in usage.text
    assert f"{cost} estimated" in browser.get(f"/sessions/{session.id}").text


def test_lists_show_what_was_shared_and_filter_by_the_address(owner, teammate):
    shared = owner.upload(ClaudeTranscript().user("Fix the cart"))
    owner.upload(ClaudeTranscript().user("Private doubts"))
    hidden = owner.upload(ClaudeTranscript(cwd="/src/skunkworks").user("Private plans"))
    teammate.upload(CodexTranscript(cwd="/src/docs").user("Write the guide"))
    share(shared, member=teammate.member)
    browser = teammate.browser()

    for url in ("/", "/sessions", "/projects", f"/projects/{shared.project_id}"):
        page = browser.get(url).text
        assert "acme/shop" in page and "Private " not in page and "skunkworks" not in page
        assert "2 sessions" not in page
    assert browser.get(f"/projects/{hidden.project_id}").status_code == 404

    def titles(**query):
        return set(re.findall("Fix the cart|Write the guide", browser.get("/sessions", query).text))

    assert titles(scope="mine") == titles(client="codex") == {"Write the guide"}
    assert titles(project="acme/shop", date_to="2026-03-02") == {"Fix the cart"}
    assert titles(date_from="2026-03-03") == titles(project="acme/skunkworks") == set()
    assert "Enter a valid date" in browser.get("/sessions", {"date_to": "soon"}).text


def test_a_session_known_only_by_its_sub_agent_is_listed_by_that(owner):
    transcript = ClaudeTranscript().user("Audit the cart")
    owner.upload(transcript.subagent("Read the tax rules"))
    listed = owner.browser().get("/sessions", {"date_to": "2026-03-02"}).text
    assert "Read the tax rules" in listed and "just now" not in listed
    assert owner.upload(transcript).title == "Audit the cart"


def test_lists_page_at_a_flat_cost(admin):
    first = admin.upload(ClaudeTranscript().user("Fix the cart"))
    browser = admin.browser()
    urls = ["/", "/sessions", "/projects", f"/projects/{first.project_id}", "/settings/capture"]

    def cost(url):
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(url).status_code == 200
        return len(queries)

    before = list(map(cost, urls))
    for number in range(30):
        cwd = f"/src/app{number}" if number % 3 else "/src/shop"
        admin.upload(ClaudeTranscript(cwd=cwd).user("More"), run=False)
    assert list(map(cost, urls)) == before

    page = browser.get("/sessions").text
    rest = browser.get(re.search('rel="next" href="([^"]+)"', page)[1]).text
    assert len(set(re.findall('href="/sessions/([^"]+)"', page + rest))) == 31


def test_capture_health_tells_an_admin_of_formats_but_not_content(admin, owner, teammate, outsider):
    transcript = ClaudeTranscript().user("Private plans")
    transcript.rows += [{"type": "hologram", "text": "secret"}, {"type": "words of a person"}]
    session = owner.upload(transcript)
    Session.objects.update(uploaded_at=timezone.now() - timedelta(days=30))
    teammate.upload(ClaudeTranscript().user("Not parsed yet"), run=False)

    page = admin.browser().get("/settings/capture").text
    states = re.findall(r'title="(\w+)@acme.*?class="badge[^>]*>([\w ]+)<', page, re.S)
    assert dict(states) == {"owner": "Quiet", "teammate": "Capturing", "admin": "Never connected"}
    assert "<code>hologram</code>" in page and "<td>Parse</td>" in page
    for private in ("Private plans", "words of a person", "acme/shop", str(session.id)):
        assert private not in page
    assert "hologram" not in outsider.browser().get("/settings/capture").text
    assert owner.browser().get("/settings/capture").status_code == 403


def test_capture_health_shows_how_far_embedding_has_come(admin, settings, tmp_path):
    first, _ = (admin.upload(ClaudeTranscript().user(text)) for text in ("One", "Two"))
    browser = admin.browser()
    assert "Search is by keyword only" in browser.get("/settings/capture").text

    settings.EMBEDDINGS, settings.EMBEDDING_MODEL = True, str(tmp_path)
    done = {"organization": first.organization, "version": str(tmp_path), "due_at": None}
    Work.objects.update_or_create(done, session=first, stage=EMBED.name)
    page = browser.get("/settings/capture").text
    assert "1 of the 2 sessions" in page and "not on this server yet" in page


def test_memory_has_a_table_of_what_the_viewer_may_see(owner, teammate):
    owner.upload(ClaudeTranscript().user("Fix the cart"))
    project, browser = Session.objects.get().project.name, owner.browser()
    for text in ("Use pnpm", "Totals are in cents"):
        browser.post("/memory/new", {"text": text, "scope": "mine", "project": project})
    teammate.browser().post("/memory/new", {"text": "Deploy on Mondays", "scope": "mine"})
    cells = re.findall(r"<td.*?>([^<>]+)<", browser.get("/memory").text)
    assert cells[:3] == [project, "2", "0"] and "Every project" not in cells
