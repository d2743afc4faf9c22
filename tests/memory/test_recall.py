import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from backend.archive.encryption import encrypt_session
from backend.archive.models import Message
from backend.memory.dag import leaves
from backend.memory.recall import patterns
from backend.memory.recall.nodes import verbatim
from backend.transcripts.writers import ClaudeTranscript
from hooks_installer.errors import BackscrollError
from tests.memory.sessions import END, chatter, rounding_work, upload
from tests.support.cast import run_pipeline, share

FACT = "The staging database listens on port 54329, 修复用户身份验证, ticket OPS-4417."


@pytest.fixture
def in_shop(tmp_path):
    """Makes the current folder a clone of the project that test sessions belong to."""
    remote = ("remote", "add", "origin", "https://github.com/acme/shop.git")
    for arguments in (("init", "--quiet"), remote):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)


def indexed(person, transcript):
    session = person.upload(transcript, events=END, run=False)
    run_pipeline("parse", "index", "fold")
    return session


def test_grep_describe_and_expand_lead_back_to_the_exact_message(
    owner, outsider, on_laptop, in_shop, monkeypatch
):
    monkeypatch.setattr(leaves, "LEAF_ENOUGH_TOKENS", 300)
    session = indexed(owner, chatter(ClaudeTranscript().user(FACT), 18))
    indexed(owner, ClaudeTranscript(cwd="/src/blog").user("The staging blog is on port 8080."))
    laptop = on_laptop(owner)

    for query, mode in (
        ("staging port", "full_text"),
        ("身份", "full_text"),
        (r"OPS-\d{4}", "regex"),
    ):
        found = laptop.tool("lcm_grep", query=query, mode=mode)
        (message,) = found["messages"]
        leaf_id, parent_id = message["summary_ids"]
        assert {summary["id"] for summary in found["summaries"]} == {leaf_id, parent_id}
    assert len(laptop.tool("lcm_grep", query="staging port", all=True)["messages"]) == 2
    assert not laptop.tool("lcm_grep", query="staging", scope="messages")["summaries"]
    assert not laptop.tool("lcm_grep", query="staging", scope="summaries")["messages"]
    episodic = laptop.tool("lcm_search", query="staging database")["episodic"]
    assert [hit["id"][:3] for hit in episodic] == ["msg", "sum", "sum"]

    leaf, parent = (laptop.tool("lcm_describe", id=each) for each in (leaf_id, parent_id))
    assert (leaf["kind"], leaf["depth"], leaf["parent_ids"]) == ("leaf", 0, [parent_id])
    assert (parent["kind"], parent["depth"], parent["child_ids"][0]) == ("condensed", 1, leaf_id)
    assert leaf["message_ids"][0] == message["id"] and leaf["made_by"] == "extractive"
    assert laptop.tool("lcm_expand", id=message["id"])["messages"][0]["content"] == FACT
    assert len(laptop.tool("lcm_expand", id=parent_id, max_depth=0)["summaries"]) == 1
    subtree = laptop.tool("lcm_expand", id=parent_id)
    assert [each["id"] for each in subtree["summaries"]] == [parent_id, *parent["child_ids"]]
    assert not subtree["messages"]

    assert leaf_id in laptop.command("recall", "search", "--query", "staging", "--sort", "hybrid")
    assert message["id"] in laptop.command("recall", "describe", "--id", leaf_id)
    assert FACT in laptop.command("recall", "expand", "--id", parent_id, "--include-messages")
    stats = laptop.tool("lcm_stats", verbose=True)
    assert (stats["project_name"], stats["sessions"], stats["messages"]) == ("acme/shop", 1, 37)
    assert (stats["summaries"], stats["depth"]) == (session.summary_set.count(), 1)
    assert 0 < stats["tokens_after"] < stats["tokens_before"]
    assert stats["details"]["summaries_by_depth"]["1"] == 1
    assert laptop.command("status", "--json")["statistics"]["summaries"] == stats["summaries"]
    assert "37 messages" in laptop.command("status")

    laptop = on_laptop(outsider)
    for mode in ("full_text", "regex"):
        found = laptop.tool("lcm_grep", query="staging", mode=mode, all=True)
        assert found["messages"] == found["summaries"] == []
    assert laptop.tool("lcm_stats")["messages"] == 0
    for tool in ("lcm_describe", "lcm_expand"):
        for hidden in (leaf_id, message["id"]):
            with pytest.raises(BackscrollError, match="that you can see"):
                laptop.tool(tool, id=hidden)


@pytest.mark.parametrize("max_tokens", [300, 8000])
def test_pages_of_an_expansion_join_into_every_message(owner, monkeypatch, max_tokens):
    monkeypatch.setattr(leaves, "LEAF_ENOUGH_TOKENS", 200)
    transcript = rounding_work().shell("cat data", "a\x00b\udcb2 日本語\n" * 150).thinking("")
    session = upload(owner, chatter(transcript, 10), events=END)
    root = session.summary_set.filter(depth=1).first()
    joined, cursor = {}, ""
    while cursor is not None:
        asked = {"include_messages": True, "max_tokens": max_tokens, "cursor": cursor}
        page = owner.get("recall/expand", id=root.id, **asked).json()
        for piece in page["messages"]:
            assert len(joined.get(piece["id"], "")) == piece.get("offset", 0)
            joined[piece["id"]] = joined.get(piece["id"], "") + piece["content"]
        cursor = page["next_cursor"]
        assert page["truncated"] == (cursor is not None)
    messages = root.messages().order_by("position")
    assert list(joined.items()) == [(m.public_id, verbatim(m.entry)) for m in messages]
    for bad in ({"cursor": "WzFd"}, {"cursor": "W1tdXQ"}, {"max_tokens": 0}, {"id": "nonsense"}):
        assert owner.get("recall/expand", **{"id": root.id} | bad).status_code == 400


@pytest.mark.parametrize("mode", ["full_text", "regex"])
def test_sorts_and_dates(owner, on_laptop, mode):
    texts = {400: "quasar quasar quasar", 2: "quasar quasar", 1: "a quasar, " + "and so on, " * 40}
    now = timezone.now()
    ids = {
        str(indexed(owner, ClaudeTranscript(start=now - timedelta(days)).user(text)).id): days
        for days, text in texts.items()
    }

    def ages(**options):
        found = on_laptop(owner).tool("lcm_grep", query="quasar", mode=mode, all=True, **options)
        return [ids[message["session_id"]] for message in found["messages"]]

    assert ages()[-1] == 1
    assert ages(sort="recency") == [1, 2, 400]
    assert ages(sort="hybrid")[-1] == 400
    month_ago = (now - timedelta(30)).date().isoformat()
    assert sorted(ages(since=month_ago)) == [1, 2] and ages(before=month_ago) == [400]
    assert ages(sort="recency", limit=1) == [1]


def test_a_regex_cannot_hang_and_a_bad_one_is_explained(owner, monkeypatch):
    upload(owner, ClaudeTranscript().user("a" * 200_000 + "!\nneedle at the end"))

    def grep(pattern):
        return owner.post("recall/grep", query=pattern, mode="regex")

    assert grep("(a+)+$b").json()["messages"] == []
    assert "needle at the end" in grep("^needle").json()["messages"][0]["snippet"]
    for pattern in ("(", r"(a)\1", "(?=a)", "(a{1000}){1000}"):
        assert grep(pattern).json()["code"] == "bad_regex"
    monkeypatch.setattr(patterns, "SCAN_SECONDS", -1)
    assert grep("needle").json()["truncated"]


def test_recalled_and_encrypted_text_is_not_found_by_others(owner, teammate):
    transcript = ClaudeTranscript().user(FACT)
    transcript.tool("mcp__backscroll__lcm_grep", {"query": "zanzibar"}, "zanzibar, from elsewhere")
    session = indexed(owner, chatter(transcript, 6))
    share(session)

    def found(person, query, **options):
        matches = person.post("recall/grep", query=query, **options).json()
        return len(matches["messages"]), len(matches["summaries"])

    assert found(owner, "zanzibar") == found(owner, "zanzibar", mode="regex") == (0, 0)
    recalled = Message.objects.get(recalled=True).public_id
    assert "elsewhere" in owner.get("recall/expand", id=recalled).text
    assert "elsewhere" not in teammate.get("recall/expand", id=recalled).text
    assert found(teammate, "staging") == (1, 1)
    encrypt_session(session, actor=owner.member)
    assert not session.summary_set.exclude(lexemes=None).exists()
    run_pipeline("reseal", "index", "fold")
    assert found(owner, "staging") == found(owner, "staging", mode="regex") == (0, 0)
    assert "Encrypted sessions not searched: 1" in owner.post("recall/grep", query="x").text
    assert found(owner, "staging", mode="regex", session_id=str(session.id)) == (1, 1)
