"""What compression would save on recorded sessions."""

import time
from typing import Any, Literal

from mcp_client.toolkit import Caller, Result, tool

Mechanism = Literal["range_cache", "shell_compaction", "hash_dedupe"]
Category = Literal["fix", "feature", "refactor", "review", "exploration", "other"]

# Clients give up on a tool after about a minute. The job goes on, and the next call picks it up.
WAIT_SECONDS = 50.0
PROCESSING_WAIT_SECONDS = 15.0
POLL_SECONDS = 0.5


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in arguments.items()
        if name != "caller" and value not in (None, "", [])
    }


def await_replay(caller: Caller, route: str, arguments: dict[str, Any], seconds: float) -> Result:
    deadline = time.monotonic() + seconds
    reported = -1
    while True:
        answer: Result = caller.api.post(f"replay/{route}", given(arguments))
        if answer["verdict"] != "running" or time.monotonic() >= deadline:
            return answer
        done, total = answer["progress"]["done"], answer["progress"]["total"]
        if done > reported:
            reported = done
            caller.report_progress(done, total, f"Replayed {done} of {total} sessions")
        time.sleep(POLL_SECONDS)


@tool()
def replay_eligibility(
    caller: Caller,
    session_id: str = "",
    days: int = 30,
    date_from: str = "",
    date_to: str = "",
    source: str = "",
    model_family: str = "",
    project: str = "",
    session_category: Category | None = None,
    limit: int | None = None,
) -> Result:
    """Check cheaply whether a session, or a window of them, can be replayed. Call it before any
    replay. If too few are eligible, say so; never loosen filters to get a number. source is a
    client, such as codex."""
    query = given(locals())
    deadline = time.monotonic() + PROCESSING_WAIT_SECONDS
    while True:
        answer: Result = caller.api.get("replay/eligibility", query)
        if (
            "still_processing" not in answer["eligibility"]["excluded"]
            or time.monotonic() > deadline
        ):
            return answer
        time.sleep(POLL_SECONDS)


@tool()
def replay_session(
    caller: Caller, session_id: str, mechanisms: list[Mechanism] | None = None
) -> Result:
    """Measure the tool-result tokens that compression would have removed from one session, and
    any harm. Pass on cannot_tell_you. If the verdict is running, call again."""
    return await_replay(caller, "session", locals(), WAIT_SECONDS)


@tool()
def replay_corpus(
    caller: Caller,
    days: int = 30,
    date_from: str = "",
    date_to: str = "",
    source: str = "",
    model_family: str = "",
    project: str = "",
    session_category: Category | None = None,
    limit: int | None = None,
    mechanisms: list[Mechanism] | None = None,
) -> Result:
    """As replay_session, over a window of sessions, with their spread. Check eligibility first."""
    return await_replay(caller, "corpus", locals(), WAIT_SECONDS)


@tool()
def replay_compare(
    caller: Caller,
    days: int = 30,
    date_from: str = "",
    date_to: str = "",
    source: str = "",
    model_family: str = "",
    project: str = "",
    session_category: Category | None = None,
    limit: int | None = None,
    configs: list[list[Mechanism]] | None = None,
) -> Result:
    """Replay several sets of mechanisms on the same sessions (default: each alone, then all)."""
    return await_replay(caller, "compare", locals(), WAIT_SECONDS)
