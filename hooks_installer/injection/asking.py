"""Asks the server for context, if this folder may, and hands the answer to the assistant."""

import time
from typing import Any

from hooks_installer.account.home import home, read_cache
from hooks_installer.account.login import Login, NotLoggedIn, current_login, known_logins
from hooks_installer.capture.surroundings import Surroundings
from hooks_installer.injection import wire
from hooks_installer.injection.choices import HINTS, RESTORE, wait_seconds
from hooks_installer.injection.state import EXCLUDED, Pause, Told
from hooks_installer.inline.call import HookCall
from hooks_installer.inline.files import POLICY_NAME

PATHS = {RESTORE: "injection/start", HINTS: "injection/hints"}
# A prompt is cut only after it is redacted, so that no secret is cut in two and missed.
PROMPT_REDACTED_CHARS, PROMPT_SENT_CHARS = 100_000, 2000


def ask(
    call: HookCall, part: str, fields: dict[str, Any], told: Told, pause: Pause
) -> list[str] | None:
    """Returns the ids of the hints given, or None if no answer came."""
    surroundings = Surroundings(call.folders)
    if surroundings.is_excluded:
        told.add(EXCLUDED)  # As for capture, it stays so when the session moves on.
        return None
    try:
        login = current_login(call.cwd)
    except NotLoggedIn:
        return None
    if prompt := fields.get("prompt"):
        surroundings.patterns += _organization_patterns(login)
        redacted, _ = surroundings.redactor.text(prompt[:PROMPT_REDACTED_CHARS])
        storable = redacted[:PROMPT_SENT_CHARS].encode(errors="replace").replace(b"\0", b" ")
        fields["prompt"] = storable.decode()
    fields |= {"client": call.client, "source_id": call.source_id}
    fields["labels"] = surroundings.place.labels
    # The work above counts against the wait, but a slow laptop still leaves the server half.
    wait = wait_seconds(part)
    seconds = min(max(call.at + wait - time.time(), wait / 2), wait)
    try:
        answer = wire.post(login, PATHS[part], fields, seconds)
    except wire.NoAnswer as failure:
        pause.extend(is_down=not failure.is_late)
        return None
    pause.end()
    if text := answer["text"]:
        call.add_context(text)
        call.record("Injected", {"text": text})
    return list(answer["ids"])


def _organization_patterns(login: Login) -> list[str]:
    if len(known_logins()) > 1:  # The light copy is of whichever server answered last.
        from hooks_installer.capture import cached_policy

        return list(cached_policy(login).get("redaction_patterns", ()))
    return list(read_cache(home() / POLICY_NAME).get("redaction_patterns", ()))
