"""Claims summaries from the server, one at a time, and hands in what the assistant wrote."""

import time
from dataclasses import dataclass
from typing import Any

from hooks_installer.account.api import Api, NotFound
from hooks_installer.account.home import home
from hooks_installer.inline.locks import FileLock
from mcp_client.summarizer import programs
from mcp_client.toolkit import session_path

# Both tries at two summaries. After that the program is broken, not unlucky.
REFUSALS_IN_A_ROW = 4
FOLDING_PATIENCE_SECONDS = 120
POLL_SECONDS = 2


@dataclass
class Outcome:
    provider: str
    written: int = 0
    refused: int = 0
    problem: str = ""  # What was wrong with the last try.


def summarize(api: Api, session_id: str, limit: int, *, until_ended: bool = False) -> Outcome:
    """`until_ended` is for a hook, which starts this before it has sent the session's end."""
    claim = {"session_id": session_id, "until_ended": until_ended}
    summarizer = api.get("summarizer")
    command = programs.command_for(summarizer["provider"], summarizer["model"])
    outcome, in_a_row = Outcome(summarizer["provider"]), 0
    with FileLock(home() / "summarizer.lock"):
        while outcome.written + outcome.refused < limit and (job := _next_job(api, claim)):
            problem = "Its answers were empty, garbled or too long."
            try:
                text = programs.run(command, f"{job['instructions']}\n\n{job['text']}")
            except programs.ProgramFailed as error:
                text, problem = "", str(error)
            accepted = _hand_in(api, job, text)
            outcome.written += accepted
            outcome.refused += not accepted
            in_a_row = 0 if accepted else in_a_row + 1
            outcome.problem = "" if accepted else problem
            if in_a_row == REFUSALS_IN_A_ROW:
                break
    return outcome


def _next_job(api: Api, claim: dict[str, Any]) -> dict[str, Any] | None:
    """For one session, waits until the server has folded what it was sent."""
    deadline = time.monotonic() + FOLDING_PATIENCE_SECONDS
    while True:
        claimed = api.post("summarizer/jobs", claim)
        if claimed["job"] or not claimed["folding"] or time.monotonic() > deadline:
            return claimed["job"]  # type: ignore[no-any-return]
        time.sleep(POLL_SECONDS)


def _hand_in(api: Api, job: dict[str, Any], text: str) -> bool:
    path = session_path(job["session_id"], "summarizer-results")
    try:
        return bool(api.post(path, {"lease": job["lease"], "text": text})["accepted"])
    except NotFound:  # The session was erased meanwhile.
        return False
