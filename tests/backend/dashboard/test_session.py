import html
import json
import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import AnonymousUser
from django.test import RequestFactory

from backend.accounts.models import AuditEvent
from backend.accounts.people import add_member
from backend.archive.models import Message
from backend.common.errors import NotFound
from backend.dashboard.conversation.page import TAIL_BLOCKS, shared_conversation
from backend.transcripts.recall import FENCE_START
from backend.transcripts.writers import ClaudeTranscript, CodexTranscript
from tests.support.cast import share

HTMX = {"HX-Request": "true"}


def text_of(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]+>", "", response.text)).split())


def link(response, label):
    found = re.search(rf'hx-get="([^"]+)"[^>]*>{label}', response.text)
    return found and html.unescape(found[1])


def poll_url(response):
    return html.unescape(re.search(r'class="tail" hx-get="([^"]+)"', response.text)[1])


def test_a_session_shows_its_talk_tools_diffs_and_compactions(owner):
    transcript = (
        ClaudeTranscript(branch="fix-totals")
        .user("Why is the **total** wrong?")
        .user("<local-command-stdout>Set to \x1b[1mfast\x1b[22m</local-command-stdout>")
        .thinking("Perhaps rounding")
        .shell("pytest -k total", "\x1b[31m1 failed\x1b[0m", exit_code=1)
        .assistant("Rounding:\n```python\nreturn round(x)\n```", input_tokens=9000)
        .edit("cart.py", "return x", "return round(x)")
        .compact("We fixed rounding")
        .assistant("Done.", input_tokens=1000)
    )
    url = f"/sessions/{owner.upload(transcript).id}"
    page = owner.browser().get(url)
    text = text_of(page)
    for expected in ("acme/shop", "fix-totals", "Context compacted", "Peak 9k", "1 compaction"):
        assert expected in text
    assert re.search(r"Bash ?pytest -k total Failed, exit 1", text) and "\x1b" not in text
    assert re.search("Command output ?Set to fast", text)
    assert re.search(r"Edit ?cart.py \+1 −1", text)
    assert "<strong>total</strong>" in page.text
    assert re.search(r'<ins [^>]*><span class="t-keyword">return</span>', page.text)

    prose = owner.browser().get(url, {"prose": 1}).text.partition('id="conversation"')[2]
    assert "Rounding:" in prose and "pytest" not in prose and "Perhaps" not in prose


def test_paging_either_way_shows_everything_once_and_keeps_results_with_calls(owner):
    transcript = ClaudeTranscript()
    for turn in range(70):
        transcript.user(f"ask-{turn}.").shell(f"run-{turn}.", f"out-{turn}.")
    url, browser = f"/sessions/{owner.upload(transcript).id}", owner.browser()
    expected = [f"{word}-{turn}." for turn in range(70) for word in ("ask", "run", "run", "out")]

    def words(response):
        conversation = response.text.rpartition('id="conversation"')[2].partition("</section>")[0]
        return re.findall(r"\w+-\d+\.", conversation)

    seen = words(page := browser.get(url))
    assert len(seen) < len(expected)
    while later := link(page, "Show later"):
        seen += words(page := browser.get(later, headers=HTMX))
    assert seen == expected

    seen = words(page := browser.get(url, {"before": 10**6}))
    while earlier := link(page, "Show earlier"):
        seen = words(page := browser.get(earlier, headers=HTMX)) + seen
    assert seen == expected

    result = Message.objects.filter(kind="tool_result").order_by("position")[60]
    landed = browser.get(f"/messages/{result.public_id}", follow=True)
    assert landed.redirect_chain[0][0].endswith(f"#{result.public_id}")
    assert "out-60." in landed.text.partition(" target")[2].partition("</details>")[0]


def test_long_text_is_cut_with_a_way_to_all_of_it(owner):
    output = "line\n" * 2000 + "middle\n" + "line\n" * 50_000 + "the-end"
    session = owner.upload(ClaudeTranscript().user("Go").shell("make", output))
    browser = owner.browser()
    page = browser.get(f"/sessions/{session.id}")
    assert "middle\n" not in page.text
    more = browser.get(link(page, "Show all"), headers=HTMX)
    assert "middle\n" in more.text and more.text.count('class="block') == 1
    raw = browser.get(re.search(r'href="([^"]+raw=[^"]+)"', more.text)[1])
    assert (raw.text, raw["Content-Type"]) == (output, "text/plain; charset=utf-8")


def test_a_live_page_is_sent_only_what_is_new(owner):
    transcript = ClaudeTranscript()
    for turn in range(20):
        transcript.user(f"ask-{turn}.")
    browser = owner.browser()
    poll = poll_url(browser.get(f"/sessions/{owner.upload(transcript).id}"))
    assert browser.get(poll, headers=HTMX).status_code == 204
    session = owner.upload(transcript.assistant("A new answer"))
    grown = browser.get(poll, headers=HTMX)
    assert "A new answer" in grown.text and "ask-0." not in grown.text
    assert browser.get(poll_url(grown), headers=HTMX).status_code == 204
    assert "21 messages" in browser.get(f"/sessions/{session.id}/facts").text


def test_wherever_a_live_page_is_cut_parallel_calls_keep_their_results(owner):
    transcript = ClaudeTranscript().user("Go").shell("first", "one!").shell("second", "two!")
    transcript.rows[-3:-1] = transcript.rows[-2:-4:-1]
    browser = owner.browser()
    for _ in range(TAIL_BLOCKS - 2):
        transcript.user("More")
    for _ in range(3):
        page = browser.get(f"/sessions/{owner.upload(transcript).id}")
        owner.upload(transcript.user("More"))
        kept = page.text.partition('id="conversation"')[2].partition('class="tail"')[0]
        shown = kept + browser.get(poll_url(page), headers=HTMX).text
        assert (shown.count("one!"), shown.count("two!"), shown.count('"block tool')) == (1, 1, 2)


def test_recalled_text_is_marked_and_stays_its_owners(owner, teammate):
    transcript = ClaudeTranscript().user("Go").user(f"{FENCE_START}>\nanother session's words")
    session = owner.upload(transcript)
    share(session, member=teammate.member)
    url, recalled = f"/sessions/{session.id}", Message.objects.get(recalled=True).public_id
    assert "Injected memory" in (mine := text_of(owner.browser().get(url)))
    assert "another session's words" in mine
    for query in ({}, {"at": recalled}, {"raw": recalled}, {"prose": 1}):
        assert "another session" not in text_of(teammate.browser().get(url, query))
    assert AuditEvent.objects.filter(event="session.read", actor=teammate.member).exists()


def test_sub_agents_nest_and_an_outside_link_reaches_only_its_own(owner):
    transcript = ClaudeTranscript().user("Audit the cart")
    child = owner.upload(transcript.subagent("Read cart.py").assistant("It rounds twice"))
    session, other = owner.upload(transcript), owner.upload(ClaudeTranscript().user("Private"))
    assert f'hx-get="/sessions/{child.id}"' in owner.browser().get(f"/sessions/{session.id}").text

    def outside(**query):
        request = RequestFactory().get("/s/token", query)
        request.user = AnonymousUser()
        return shared_conversation(request, session, "/s/token").text

    assert f'hx-get="/s/token?agent={child.id}"' in outside()
    assert owner.email not in outside() and "/messages/" not in outside()
    assert "It rounds twice" in outside(agent=child.id)
    for query in ({"agent": other.id}, {"raw": other.message_set.get().public_id}):
        with pytest.raises(NotFound):
            outside(**query)


def test_only_the_owner_renames_and_any_reader_downloads(owner, teammate, colleague):
    session = owner.upload(ClaudeTranscript().user("Fix the cart"))
    share(session, member=teammate.member)
    url = f"/sessions/{session.id}"
    assert teammate.browser().post(f"{url}/rename", {"title": "Mine"}).status_code == 403
    assert (
        "Totals ·" in owner.browser().post(f"{url}/rename", {"title": "Totals"}, follow=True).text
    )
    assert "Fix the cart" in str(json.loads(teammate.browser().get(f"{url}/download").getvalue()))

    browser = colleague.browser()
    hidden, absent = browser.get(url), browser.get(f"/sessions/{uuid4()}")
    assert hidden.status_code == absent.status_code == 404
    assert re.sub("<[^>]+>", "", hidden.text) == re.sub("<[^>]+>", "", absent.text)


def test_a_link_into_another_of_ones_organizations_switches_to_it(owner, outsider):
    session = outsider.upload(ClaudeTranscript().user("Plan the launch"))
    share(session, member=add_member(owner.email, "Globex", "member", None))
    assert "Switch to Acme" in text_of(owner.browser().get(f"/sessions/{session.id}"))


def test_a_bad_address_is_explained(owner):
    url, browser = f"/sessions/{owner.upload(ClaudeTranscript().user('Go')).id}", owner.browser()
    for query in ("start=x", "before=99999999999", "at=msg_", "raw=%00", "subagents=x"):
        assert browser.get(f"{url}?{query}").status_code == 400
    assert browser.get(url, {"at": "msg_" + "0" * 20}).status_code == 404
    assert browser.get("/messages/%00").status_code == 400


def test_a_fork_that_copies_nothing_says_where_its_history_is(owner, teammate):
    parent = CodexTranscript().user("Private beginnings")
    owner.upload(parent)
    fork = owner.upload(parent.fork().user("Go on"))
    share(fork, member=teammate.member)
    assert "from before the fork are there" in owner.browser().get(f"/sessions/{fork.id}").text
    theirs = teammate.browser().get(f"/sessions/{fork.id}").text
    assert "is not available" in theirs and "Private beginnings" not in theirs


def test_history_that_a_fork_repeats_is_marked(owner):
    parent = ClaudeTranscript().user("Begin")
    first, fork = owner.upload(parent), owner.upload(parent.fork().user("Go on"))
    pages = [owner.browser().get(f"/sessions/{each.id}").text for each in (first, fork)]
    assert [page.count("From an earlier session") for page in pages] == [0, 1]
