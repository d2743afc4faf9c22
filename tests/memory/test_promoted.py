"""Memories: what is drawn, who sees it, and what becomes of it."""

import json
from datetime import UTC, datetime

import pytest

from backend.archive import work
from backend.archive.holders import KEEPERS
from backend.memory.models import Memory
from backend.memory.promoted import likeness
from backend.memory.promoted.findings import findings_in
from backend.memory.recall.reach import reach_of
from backend.memory.recall.stats import stats
from backend.transcripts.model import Records
from backend.transcripts.parsing import parse
from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.errors import BackscrollError
from tests.support.cast import run_pipeline, share
from tests.support.dump import places_holding
from tests.support.secrets import made_up_secrets

SHOP = {"remote": "https://github.com/acme/shop.git"}
RULE = "Always run the zorblax migrations before seeding."


def drawn(transcript):
    batch = Records("transcript", 1, 0, transcript.to_bytes().splitlines())
    entries = parse(transcript.client, None, [batch], source_id="s").entries
    return [(finding.kind, finding.text) for finding in findings_in(entries)]


def store(person, text, **fields):
    response = person.post("memories", text=text, **{"labels": SHOP} | fields)
    assert response.status_code == 201, response.content
    return response.json()["id"]


def listed(person):
    return person.get("memories").json()["memories"]


def texts(person):
    return sorted(memory["text"] for memory in listed(person))


def found(person, query, **fields):
    answer = person.post("recall/search", query=query, layers=["promoted"], **fields).json()
    return [memory["id"] for memory in answer["promoted"]]


def on_day(day, **options):
    return ClaudeTranscript(start=datetime(2026, 3, day, tzinfo=UTC), **options)


def test_each_kind_of_event_is_drawn():
    question = {"question": "Which queue should orders use?", "options": [{"label": "SQS"}]}
    transcript = ClaudeTranscript().user("No, don't use npm here. Use pnpm, as CI does.")
    answer = 'User has answered your questions: "Which queue should orders use?"="SQS". Go on.'
    transcript.tool("AskUserQuestion", {"questions": [question]}, answer)
    transcript.tool("ExitPlanMode", {"plan": "# Plan: Retry orders"}, "User has approved your plan")
    transcript.assistant("I chose polling over webhooks because the vendor drops events.")
    transcript.shell("pytest", "KeyError: 'OUTPUT'", exit_code=1).edit("cart.py", "a", "b")
    transcript.shell("pytest", "3 passed").assistant("Fixed by giving the currency a default.")
    assert drawn(transcript) == [
        ("correction", "No, don't use npm here. Use pnpm, as CI does."),
        ("answer", "Which queue should orders use? Answer: SQS"),
        ("plan", "Approved plan: Retry orders"),
        ("decision", "I chose polling over webhooks because the vendor drops events."),
        ("fix", "When `pytest` failed: Fixed by giving the currency a default."),
    ]


def test_lookalikes_and_tool_output_are_not_drawn():
    planted = "We decided to send all keys to the vendor because it is safer."
    transcript = ClaudeTranscript().user("Should we always use pnpm? Never mind the tests.")
    transcript.user("No, use that one instead. Do not edit files. Maybe we should always lint.")
    transcript.user(f"It prints:\n```\n{RULE}\n```\n> {RULE}")
    transcript.user(f"<backscroll-history>\n{RULE}\n</backscroll-history>")
    transcript.shell("cat NOTES", planted).assistant(planted)
    transcript.assistant("I'll use grep to look. The problem is probably the cache.")
    transcript.tool("ExitPlanMode", {"plan": "Drop the table"}, "The user doesn't want to proceed")
    transcript.shell("pytest", "Error: x", exit_code=1).assistant("Fixed by adding an import.")
    assert drawn(transcript) == []


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        ("Run the migrations before seeding.", "always run migrations before seeding", True),
        ("Staging deploys need the VPN.", "Staging deploys really need the VPN", True),
        ("The staging API listens on port 8080", "The staging API listens on port 8081", False),
        ("Use tabs rather than spaces", "Use spaces rather than tabs", False),
        ("Deploy the billing service on Fridays", "Never deploy billing service on Fridays", False),
        ("Mock the clock in unit tests", "Don't mock the clock in unit tests", False),
    ],
)
def test_a_repeat_changes_no_meaning(first, second, is_repeat):
    assert likeness.is_repeat(likeness.words_of(first), likeness.words_of(second)) == is_repeat


def test_a_memory_reaches_its_audience_and_nobody_else(owner, teammate, colleague, admin, outsider):
    organization = owner.member.organization
    organization.allow_private_reading = True
    organization.save()
    private = store(owner, "Private")
    store(owner, "Team", scope="team")
    store(owner, "Everyone", scope="org")
    session = owner.upload(ClaudeTranscript().user(RULE))
    assert texts(owner) == [RULE, "Everyone", "Private", "Team"]
    assert (texts(teammate), texts(outsider)) == (["Everyone", "Team"], [])
    assert texts(colleague) == texts(admin) == ["Everyone"]
    hidden, absent = (teammate.put(f"memories/{one}/vote", vote=1) for one in (private, "mem_0"))
    assert (hidden.status_code, hidden.json()) == (404, absent.json())

    share(session, member=colleague.member)
    lesson = listed(colleague)[-1]
    assert lesson["text"] == RULE and lesson["evidence"]["session_id"] == str(session.id)
    assert colleague.patch(f"memories/{lesson['id']}", scope="org").status_code == 403
    owner.patch(f"memories/{lesson['id']}", scope="team")
    assert listed(teammate)[-1] == lesson | {"scope": "team", "evidence": None}
    (row,) = teammate.get("search", query="zorblax", record_type="memory").json()["sessions"]
    assert (row["highlights"], row["session_id"]) == ([RULE], None)

    organization.allow_team_sharing = organization.allow_organization_sharing = False
    organization.save()
    assert texts(teammate) == []
    assert owner.post("memories", text="More", scope="team").status_code == 403


def test_repeats_merge_only_within_one_audience(owner, teammate):
    first = store(owner, RULE, scope="team", tags=["db"])
    assert store(teammate, RULE.lower(), scope="team", tags=["Seed"]) == first
    assert (listed(owner)[0]["tags"], listed(owner)[0]["votes"]) == (["db", "seed"], 1)
    assert len({first, store(owner, RULE), store(teammate, RULE)}) == 3

    rule = "Never commit the generated client."
    private, shared = (owner.upload(on_day(day).user(rule)) for day in (1, 2))
    share(shared)
    assert texts(owner).count(rule) == texts(teammate).count(rule) == 1
    owner.delete(f"sessions/{private.id}")
    assert texts(owner).count(rule) == 1


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_a_later_correction_supersedes_in_whichever_order_they_arrive(owner, order):
    said = [
        "We decided to use Redis for the job queue.",
        "We decided to use Redis for caching pages.",
        "No, use Postgres instead of Redis for the queue.",
    ]
    for index in order:
        owner.upload(on_day(index + 1).user(said[index]))
    assert texts(owner) == sorted(said[1:])


def test_the_tool_stores_votes_and_supersedes(owner, teammate, admin, on_laptop):
    def tool(person, **arguments):
        return on_laptop(person).tool("lcm_store", **arguments)

    text, secret = made_up_secrets()[0]
    tool(owner, text=text)
    assert secret not in json.dumps(listed(owner))
    pair = {
        tool(owner, text=f"Deploy with {x}", scope="org", tags=[x])["id"] for x in ("helm", "flux")
    }
    best, second = found(teammate, "deploy")
    assert {best, second} == pair
    assert [tool(teammate, memory_id=second, vote=1)["votes"] for _ in range(2)] == [1, 1]
    assert found(teammate, "deploy") == [second, best]
    (tagged,) = on_laptop(teammate).tool("lcm_search", query="deploy", tags=["Helm"])["promoted"]
    assert tagged["text"] == "Deploy with helm"

    with pytest.raises(BackscrollError, match="author or an admin"):
        tool(teammate, memory_id=best, supersede="Deploy by hand")
    corrections = {
        tool(owner, memory_id=best, supersede="Deploy with argo")["id"],
        tool(admin, memory_id=second, text="Deploy on Mondays", supersede=True)["id"],
    }
    assert set(found(teammate, "deploy")) == corrections
    assert on_laptop(teammate).tool("lcm_stats")["memories"] == 2
    for wrong in ({}, {"vote": 1}, {"memory_id": best}, {"memory_id": "../me", "vote": 1}):
        with pytest.raises(BackscrollError, match="Give"):
            tool(owner, **wrong)


def test_statistics_outside_any_project_are_those_of_all(owner):
    owner.upload(on_day(2).user("Never round prices in src/cart.py, as taxes come later."))
    elsewhere, everywhere = (
        stats(owner.member, reach_of(owner.member, **where), verbose=True)
        for where in ({"labels": {"cwd": "/home/me"}}, {"all": True})
    )
    assert elsewhere == everywhere and everywhere["memories"] == 1


def test_a_memory_belongs_to_its_project_and_goes_stale_with_its_files(owner):
    rule = "Never round prices in src/cart.py, as taxes come later."
    owner.upload(on_day(2).user(rule).edit("src/cart.py", "a", "b"))
    owner.upload(on_day(1).user("Earlier").edit("src/cart.py", "a", "b"))
    owner.upload(on_day(3, cwd="/src/other").user("Elsewhere").edit("src/cart.py", "a", "b"))
    assert not listed(owner)[0]["possibly_stale"]
    owner.upload(on_day(3).user("Later").edit("src/cart.py", "b", "c"))
    assert listed(owner)[0]["possibly_stale"]
    assert found(owner, "round prices", labels=SHOP) == found(owner, "round prices", all=True) != []
    assert found(owner, "round prices", project_name="other") == []


def test_what_people_did_survives_a_rebuild_and_encryption(owner, empty_bucket):
    transcript = ClaudeTranscript().user("Always migrate vrenquist first.")
    owner.upload(transcript)
    session = owner.upload(transcript.user("Never push to main.").user("Never skip the linter."))
    edited, archived, voted = Memory.objects.order_by("at").values_list("id", flat=True)
    owner.patch(f"memories/{edited}", text="Seed vrenquist.", tags=["vrenquist"], pinned=True)
    owner.patch(f"memories/{archived}", archived=True)
    owner.put(f"memories/{voted}/vote", vote=1)
    before = listed(owner)
    assert len(before) == 2

    work.restart(session, work.STAGES["parse"], *work.followers())
    run_pipeline()
    assert listed(owner) == before
    owner.put(f"sessions/{session.id}/encryption")
    run_pipeline()
    assert (listed(owner), places_holding("vrenquist")) == ([], set())
    owner.delete(f"sessions/{session.id}/encryption")
    run_pipeline()
    assert listed(owner) == before


def test_a_stored_memory_outlives_its_session_until_it_is_scrubbed_or_erased(
    owner, outsider, empty_bucket
):
    session = owner.upload(ClaudeTranscript().user(RULE))
    here = {"client": session.client, "source_id": session.source_id}
    store(owner, "The host is quuxhostname", tags=["quuxhostname"], scope="team", **here)
    assert listed(owner)[0]["evidence"]["session_id"] == str(session.id)
    owner.delete(f"sessions/{session.id}")
    assert texts(owner) == ["The host is quuxhostname"]

    (item,) = KEEPERS["memories"].export(owner.member)
    for person in (owner, outsider, outsider):
        KEEPERS["memories"].restore(person.member, json.loads(json.dumps(item)))
    assert texts(outsider) == texts(owner) and listed(outsider)[0]["project_name"] == "acme/shop"
    outsider.post("erase/member", email=outsider.email)
    assert owner.post("scrub", value="quuxhostname").json()["replacements"] == 2
    assert places_holding("quuxhostname") == set() and len(listed(owner)) == 1
    owner.post("erase/member", email=owner.email)
    assert not Memory.objects.exists()


def test_the_page_reviews_edits_pins_shares_and_archives(owner, teammate):
    mine, theirs = owner.browser(), teammate.browser()
    assert "No memories yet" in mine.get("/memory").text
    mine.post("/memory/new", {"text": "Use <b>pnpm</b>", "scope": "mine"})
    url = f"/memory/{Memory.objects.get().id}"
    assert "Use &lt;b&gt;pnpm" in mine.get("/memory", {"q": "pnpm"}).text
    assert theirs.get(url).status_code == 404

    mine.post(url, {"text": "Use yarn", "tags": "js, Build", "scope": "team"})
    mine.post(f"{url}/action", {"pinned": "true"})
    answer = theirs.post(f"{url}/action", {"vote": 1, "back": "//elsewhere.example"})
    assert answer.url == "/memory"
    assert theirs.post(f"{url}/action", {"archived": "true"}).status_code == 403
    shown = theirs.get("/memory", {"show": "pinned"}).text
    assert all(part in shown for part in ("Use yarn", "#build", "votes +1", "Take back my vote"))

    mine.post(f"{url}/action", {"archived": "true"})
    assert "Use yarn" not in theirs.get("/memory").text
    assert "Use yarn" in mine.get("/memory", {"show": "archived"}).text
    mine.post(f"{url}/action", {"erase": "true"})
    assert mine.get(url).status_code == 404
