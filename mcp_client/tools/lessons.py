import os
import re
from typing import Literal

from hooks_installer.errors import BackscrollError
from mcp_client.toolkit import Caller, Result, Scope, tool

_MEMORY_ID = re.compile(r"mem_[0-9a-f]{1,32}")
# No text comes back, so that a vote on someone's memory does not copy it into this session.
_ANSWERED = ("id", "scope", "votes", "merged")


@tool(read_only=False)
def lcm_store(
    caller: Caller,
    text: str = "",
    tags: list[str] | None = None,
    scope: Scope | None = None,
    memory_id: str = "",
    vote: Literal[1, -1] | None = None,
    supersede: str | bool = "",
) -> Result:
    """Save a lasting, self-contained lesson for later sessions; private unless scope is team or
    org. Or give memory_id with vote, or with supersede (the corrected text)."""
    from hooks_installer import capture  # Slow to import.

    if isinstance(supersede, str) and _MEMORY_ID.fullmatch(supersede) and not memory_id:
        memory_id, supersede = supersede, True  # Models also name the old memory here.
    if isinstance(supersede, str) and supersede.lower() not in ("", "true"):
        text = supersede
    _check(text, memory_id, is_vote=vote is not None, is_correction=bool(supersede))
    api = caller.api  # Says so first, if nobody is logged in.
    if vote is not None:
        return _brief(api.put(f"memories/{memory_id}/vote", {"vote": vote}))
    if capture.login_for_capture(caller.cwd) is None:
        raise BackscrollError("This folder is excluded from Backscroll, so nothing was stored.")
    redact = capture.redactor_for(caller.cwd).text
    said = {"text": redact(text)[0], "tags": [redact(tag)[0] for tag in tags or ()]}
    if supersede:
        stored = api.post(f"memories/{memory_id}/corrections", said)
        if scope and scope != stored["scope"]:
            stored = api.patch(f"memories/{stored['id']}", {"scope": scope})
        return _brief(stored)
    here = capture.current_session(caller.cwd, os.environ, caller.meta)
    where = {"client": here.client, "source_id": here.source_id} if here else {}
    asked = {**said, **where, "scope": scope or "mine", "labels": capture.labels_for(caller.cwd)}
    return _brief(api.post("memories", asked))


def _check(text: str, memory_id: str, *, is_vote: bool, is_correction: bool) -> None:
    if is_vote + is_correction != bool(memory_id) or is_vote == bool(text.strip()):
        raise BackscrollError(
            "Give text to store; or memory_id with vote; or memory_id with supersede, "
            "set to the corrected text."
        )
    if memory_id and not _MEMORY_ID.fullmatch(memory_id):
        raise BackscrollError("Give a memory's id (mem_…), as lcm_search returns it.")


def _brief(memory: Result) -> Result:
    return {name: memory[name] for name in _ANSWERED if name in memory}
